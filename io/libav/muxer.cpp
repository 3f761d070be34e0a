#include <cmath>

#include "features/resampling/resampler.h"
#include "io/byte_order.h"
#include "io/libav/libav.h"

namespace quell {
namespace {

/// One stream of the output: a new sound track if it has a codec, and else a copy of `old`.
struct Stream {
  const AVStream* old = nullptr;
  AVCodecContext* codec = nullptr;
  bool is_kept = false;
  AVStream* written = nullptr;
  int64_t last_dts = AV_NOPTS_VALUE;
};

struct Track {
  Codec codec;
  Stream* stream;
  Resampler resampler;
  int64_t time = 0, to_drop = 0;  ///< In frames.
  uint32_t padding = 0;
  std::vector<float> waiting;
};

/// A cover as Ogg holds it: FLAC's picture block, in base 64.
std::string picture_tag(const AVStream& cover, const std::string& mime) {
  std::string block;
  append_numbers<uint32_t>(block, std::array<uint32_t, 2>{3, static_cast<uint32_t>(mime.size())}, std::endian::big);
  append_numbers<int>(block += mime,
                      std::array{0, cover.codecpar->width, cover.codecpar->height, 24, 0, cover.attached_pic.size},
                      std::endian::big);
  block.append(reinterpret_cast<const char*>(cover.attached_pic.data), cover.attached_pic.size);
  std::string text(AV_BASE64_SIZE(block.size()), '\0');
  av_base64_encode(text.data(), static_cast<int>(text.size()), reinterpret_cast<uint8_t*>(block.data()),
                   static_cast<int>(block.size()));
  return text;
}

class Muxer : public AudioEncoder {
 public:
  Muxer(AudioOutput& output, const Container& container, std::span<const AudioFormat> formats, int bit_rate,
        Reporter& reporter)
      : output_(output), container_(container), muxer_(container.muxer), tags_(formats[0].tags) {
    const std::filesystem::path& source = formats[0].source;
    is_alike_ = output.file && !source.empty() && extension_of(source) == extension_of(output.name);
    if (!source.empty()) serial_ = static_cast<int64_t>(file_size(source) % (1 << 30));
    if (!source.empty() && !formats[0].contents.empty() && container.sndfile_type == 0)
      source_.emplace(input_.emplace(source), source, "", false);

    std::vector<size_t> sounds;
    for (AVStream* old : source_ ? source_->streams() : std::span<AVStream*>()) {
      if (is_of(old, AVMEDIA_TYPE_AUDIO)) sounds.push_back(streams_.size());
      streams_.push_back({old});
    }
    if (!source_) streams_.resize(formats.size());
    for (const AudioFormat& format : formats)
      add_track(format, streams_[source_ ? sounds.at(format.track) : tracks_.size()], bit_rate, reporter);
    choose_copies();

    // Beside other streams, the new sound starts when the old did.
    if (source_ && !is_alike_) origin_ = std::max<int64_t>((*source_)->start_time, 0);
    for (size_t i = 0; i < tracks_.size() && (is_copying_ || tracks_.size() > 1); ++i)
      tracks_[i].time += std::llround((formats[i].start_seconds - origin_ / 1e6) * tracks_[i].codec->sample_rate);

    if (is_alike_ && muxer_ == "mp3") copy_id3_tag(AudioInput(source));
    check(start(file_, output), output.name, "cannot be written");
    for (Stream& stream : streams_) {
      if (stream.written != nullptr && is_cover(stream.written) &&
          av_packet_ref(packet_.get(), &stream.old->attached_pic) == 0)
        send(stream, {1, 1});
    }
    avio_flush((*file_)->pb);
  }

  void write(size_t index, std::span<const float> samples) override {
    tracks_[index].resampler.process(samples, tracks_[index].waiting);
    encode(tracks_[index], false);
  }

  void finish() override {
    for (Track& track : tracks_) {
      track.resampler.finish(track.waiting);
      encode(track, true);
    }
    copy_until(INFINITY);
    check(av_write_trailer(file_->get()), output_.name, "cannot be written");
    if (input_ && !input_->fault.empty()) throw FileError(input_->name, "{}", input_->fault);
  }

 private:
  /// Takes the first codec that both its encoder and the muxer accept.
  void add_track(const AudioFormat& format, Stream& stream, int bit_rate, Reporter& reporter) {
    const std::string pcm = kPcmCodecs[static_cast<int>(format.sample_type)];
    std::vector<std::string> names;
    if ((is_alike_ && container_.sndfile_type == 0) || (muxer_ == "ogg" && format.codec == "opus"))
      names.push_back(format.codec);
    if (container_.lossy.empty() ||
        (format.is_lossless && (is_alike_ || (container_.prefers_lossless && bit_rate == 0)))) {
      if (format.sample_type > SampleType::int24 && container_.prefers_lossless) names.push_back(pcm);
      names.insert(names.end(), {std::string(container_.lossless), pcm, "pcm_s24le"});
    }
    names.emplace_back(container_.lossy);
    stream.is_kept = true;
    for (const std::string& name : names) {
      // .m4a is MP4 for Apple's players, but people also keep other codecs in it.
      if (container_.muxer == "ipod") muxer_ = name == "aac" || name == "alac" ? "ipod" : "mp4";
      const bool has_global_header =
          (av_guess_format(muxer_.c_str(), nullptr, nullptr)->flags & AVFMT_GLOBALHEADER) != 0;
      Codec codec = open_encoder(name, format, bit_rate > 0 || name != format.codec ? bit_rate : format.bit_rate,
                                 has_global_header);
      if (!codec && bit_rate == 0) codec = open_encoder(name, format, 0, has_global_header);
      stream.codec = codec.get();
      if (!codec || (!is_taken() && !is_taken_with_video())) continue;
      const auto* exact = std::ranges::find(kPcmCodecs, name);
      const SampleType depth =
          codec->bits_per_raw_sample == 24
              ? SampleType::int24
              : (av_get_bytes_per_sample(codec->sample_fmt) <= 2 ? SampleType::int16 : format.sample_type);
      types.push_back(exact != kPcmCodecs.end() ? static_cast<SampleType>(exact - kPcmCodecs.begin())
                                                : (is_lossless(codec->codec_id) ? depth : SampleType::int32));
      if (is_lossless(codec->codec_id) && bit_rate > 0)
        reporter.warn(fmt::format("{}: is lossless, so --bitrate has no effect", output_.name.string()));
      if (codec->sample_rate != format.rate)
        reporter.note(fmt::format("{}: written at {} Hz, since {} has no {} Hz", output_.name.string(),
                                  codec->sample_rate, name, format.rate));
      prime(tracks_.emplace_back(
                Track{std::move(codec), &stream, {format.rate, stream.codec->sample_rate, format.channels}}),
            name);
      return;
    }
    throw FileError(output_.name, "cannot hold {} with {} at {} Hz{}",
                    tracks_.empty() ? "sound" : "another sound track", counted(format.channels, "channel"), format.rate,
                    bit_rate > 0 ? fmt::format(" and {} kbit/s", bit_rate / 1000) : "");
  }

  /// Keeps each of the source's other streams that the muxer takes.
  void choose_copies() {
    for (Stream& stream : streams_) {
      if (stream.codec != nullptr || is_derived(stream.old)) continue;
      if (stream.old->codecpar->codec_id == AV_CODEC_ID_NONE && !is_of(stream.old, AVMEDIA_TYPE_ATTACHMENT)) continue;
      stream.is_kept =
          is_alike_ || container_.holds_video || is_cover(stream.old) || !is_of(stream.old, AVMEDIA_TYPE_VIDEO);
      stream.is_kept = stream.is_kept && is_taken();
      is_copying_ = is_copying_ || (stream.is_kept && !is_cover(stream.old));
    }
    for (const Stream* stream = streams_.data(); stream != tracks_[0].stream; ++stream)
      first_track += stream->is_kept && is_of(stream->old, AVMEDIA_TYPE_AUDIO) ? 1 : 0;
  }

  /// Makes up for the samples by which a codec delays the sound, where the container does not.
  void prime(Track& track, const std::string& name) const {
    const int delay = track.codec->initial_padding;
    if (name.starts_with("wmav")) {  // Decoders drop a frame too many.
      track.waiting.resize(delay * track.codec->ch_layout.nb_channels);
      track.time = -delay;
    } else if (name == "opus") {  // Before libavformat 60, Matroska's reader takes it off times that lack it already.
      if (LIBAVFORMAT_VERSION_MAJOR < 60 && (muxer_ == "matroska" || muxer_ == "webm")) track.time = delay;
    } else if (is_alike_ && name != "vorbis" && muxer_ != "mp3" && !is_quicktime()) {
      track.time = track.to_drop = delay;  // The input began with such a delay too.
    }
  }

  /// libav knows only some of an ID3v2 tag's frames, so the tag is copied as it is.
  void copy_id3_tag(AudioInput input) {
    const std::string header(input.peek(10));
    has_id3_ = header.size() == 10 && header.starts_with("ID3");
    if (!has_id3_) return;
    int64_t bytes = 0;
    for (const char digit : header.substr(6)) bytes = bytes << 7 | (digit & 0x7f);
    output_.copy(input, 0, bytes + ((header[5] & 0x10) != 0 ? 20 : 10));
  }

  bool is_quicktime() const { return muxer_ == "mov" || muxer_ == "mp4" || muxer_ == "ipod" || muxer_ == "3gp"; }

  /// Whether the muxer takes the streams that are kept so far. Only writing a header tells.
  bool is_taken() {
    Bytes nowhere;
    std::optional<MediaFile> trial;
    return start(trial, nowhere) >= 0;
  }
  /// MXF takes no sound without a picture.
  bool is_taken_with_video() {
    Stream& first = streams_.front();
    if (first.is_kept || first.old == nullptr || !is_of(first.old, AVMEDIA_TYPE_VIDEO) || !container_.holds_video)
      return false;
    first.is_kept = true;
    return first.is_kept = is_taken();
  }

  int start(std::optional<MediaFile>& file, Bytes& bytes) {
    AVFormatContext& out = *file.emplace(bytes, output_.name, muxer_, true).get();
    out.strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // For FLAC in MP4.
    out.flush_packets = bytes.size < 0 ? 1 : 0;
    for (const auto& [name, text] : tags_) av_dict_set(&out.metadata, name.c_str(), text.c_str(), 0);
    for (Stream& stream : streams_) stream.written = stream.is_kept ? add_stream(out, stream) : nullptr;
    for (const AVChapter* old :
         source_ ? std::span((*source_)->chapters, (*source_)->nb_chapters) : std::span<AVChapter*>()) {
      auto* chapter = static_cast<AVChapter*>(av_mallocz(sizeof(AVChapter)));
      *chapter = {old->id, old->time_base, old->start, old->end};
      av_dict_copy(&chapter->metadata, old->metadata, 0);
      int count = static_cast<int>(out.nb_chapters++);
      const std::string key = fmt::format("CHAPTER{:03}", count);
      av_dynarray_add(static_cast<void*>(&out.chapters), &count, chapter);
      if (muxer_ != "flac") continue;  // Its muxer leaves them out.
      const int64_t ms = av_rescale_q(old->start, old->time_base, {1, 1000});
      av_dict_set(
          &out.metadata, key.c_str(),
          fmt::format("{:02}:{:02}:{:02}.{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60, ms % 1000).c_str(), 0);
      av_dict_set(&out.metadata, (key + "NAME").c_str(), tags_of(old->metadata)["title"].c_str(), 0);
    }
    // QuickTime's own list takes any key, but no cover, and music players read only that of iTunes.
    constexpr std::string_view kOfItunes =
        " title artist album_artist composer album date comment genre copyright grouping lyrics description synopsis "
        "show episode_id network keywords media_type compilation gapless_playback track disc location location-eng "
        "creation_time timecode ";
    const auto is_other = [&](const auto& tag) {
      return kOfItunes.find(' ' + lower_case(tag.first) + ' ') == std::string::npos;
    };
    const auto is_of_phone = [](const auto& tag) { return tag.first.starts_with("com."); };
    const bool needs_keys =
        container_.holds_video ? std::ranges::any_of(tags_, is_other) : std::ranges::any_of(tags_, is_of_phone);
    if (is_quicktime() && needs_keys && std::ranges::none_of(file->streams(), is_cover))
      av_opt_set(out.priv_data, "movflags", "use_metadata_tags", 0);
    // Joined Ogg files should differ in their serial numbers, and the same input should give the same bytes.
    av_opt_set_int(out.priv_data, "serial_offset", serial_, 0);
    if (has_id3_) av_opt_set_int(out.priv_data, "id3v2_version", 0, 0);
    if (muxer_ == "adts" && !tags_.empty()) av_opt_set_int(out.priv_data, "write_id3v2", 1, 0);
    if (muxer_ == "wav" && output_.file) av_opt_set(out.priv_data, "rf64", "auto", 0);
    return avformat_write_header(&out, nullptr);
  }

  AVStream* add_stream(AVFormatContext& out, const Stream& stream) const {
    const AVStream* old = stream.old;
    const bool has_cover = old != nullptr && is_cover(old);
    const auto* const* types_of_cover =
        has_cover ? avcodec_descriptor_get(old->codecpar->codec_id)->mime_types : nullptr;
    const std::string mime = types_of_cover != nullptr ? *types_of_cover : "image/";
    if (has_cover && (muxer_ == "ogg" || muxer_ == "opus"))
      av_dict_set(&out.metadata, "METADATA_BLOCK_PICTURE", picture_tag(*old, mime).c_str(), 0);
    if (has_cover && (has_id3_ || !(muxer_ == "matroska" || muxer_ == "mp3" || muxer_ == "flac" || is_quicktime())))
      return nullptr;
    AVStream* added = avformat_new_stream(&out, nullptr);
    AVCodecParameters& coding = *added->codecpar;
    if (old != nullptr) {
      for (const auto& [name, text] : tags_of(old->metadata))
        av_dict_set(&added->metadata, name.c_str(), text.c_str(), 0);
      added->disposition = old->disposition;
    }
    if (stream.codec != nullptr) {
      avcodec_parameters_from_context(&coding, stream.codec);
      added->time_base = stream.codec->time_base;
      return added;
    }
    avcodec_parameters_copy(&coding, old->codecpar);
    if (out.oformat->codec_tag == nullptr ||
        av_codec_get_id(out.oformat->codec_tag, coding.codec_tag) != coding.codec_id)
      coding.codec_tag = 0;
    const bool counts_frames = (muxer_ == "avi" || muxer_ == "mxf") && old->r_frame_rate.num > 0;
    added->time_base = counts_frames && !(is_alike_ && muxer_ == "avi") ? av_inv_q(old->r_frame_rate) : old->time_base;
    added->avg_frame_rate = old->avg_frame_rate;
    if (old->sample_aspect_ratio.num != 0) coding.sample_aspect_ratio = old->sample_aspect_ratio;
    added->sample_aspect_ratio = coding.sample_aspect_ratio;  // Muxers refuse two that differ.
#if LIBAVFORMAT_VERSION_INT < AV_VERSION_INT(60, 15, 100)     // Later, the parameters hold the rotation and the like.
    for (const AVPacketSideData& side : std::span(old->side_data, old->nb_side_data))
      std::copy_n(side.data, side.size, av_stream_new_side_data(added, side.type, side.size));
#endif
    if (has_cover && muxer_ == "matroska") {  // There a cover is an attachment.
      av_freep(static_cast<void*>(&coding.extradata));
      coding.extradata =
          static_cast<uint8_t*>(av_memdup(old->attached_pic.data, coding.extradata_size = old->attached_pic.size));
      coding.codec_type = AVMEDIA_TYPE_ATTACHMENT;
      added->disposition = 0;
      av_dict_set(&added->metadata, "mimetype", mime.c_str(), AV_DICT_DONT_OVERWRITE);
      av_dict_set(&added->metadata, "filename", ("cover." + mime.substr(6)).c_str(), AV_DICT_DONT_OVERWRITE);
    }
    return added;
  }

  void encode(Track& track, bool is_last) {
    AVCodecContext* const codec = track.codec.get();
    const int channels = codec->ch_layout.nb_channels;
    const int64_t dropped = std::min(track.to_drop, std::ssize(track.waiting) / channels);
    track.to_drop -= dropped;
    auto next = track.waiting.begin() + dropped * channels;
    for (bool goes_on = true; goes_on;) {
      const auto left = static_cast<int>((track.waiting.end() - next) / channels);
      if (!is_last && left < std::max(codec->frame_size, 1)) break;
      const Frame frame((goes_on = left > 0) ? av_frame_alloc() : nullptr);
      if (frame) {
        frame->nb_samples = codec->frame_size > 0 ? std::min(left, codec->frame_size) : left;
        std::tie(frame->format, frame->ch_layout, frame->pts) =
            std::tie(codec->sample_fmt, codec->ch_layout, track.time);
        track.time += frame->nb_samples;
        check(av_frame_get_buffer(frame.get(), 0), output_.name, "cannot be written");
        for_each_sample(*frame, [&]<class Stored>(Stored& value, double scale, Stored zero) {
          const double sample = *next++;  // Resampling may have taken it past full scale.
          value = static_cast<Stored>(scale == 1 ? sample
                                                 : std::floor(std::clamp(sample, -1.0, 1 - 0x1p-32) * scale) + zero);
        });
      }
      check(avcodec_send_frame(codec, frame.get()), output_.name, "cannot be written");
      while (avcodec_receive_packet(codec, packet_.get()) == 0) {
        if (muxer_ == "mp3") sum_padding(track);
        send(*track.stream, codec->time_base);
      }
      copy_until(static_cast<double>(track.time) / codec->sample_rate);
    }
    track.waiting.erase(track.waiting.begin(), next);
  }

  /// The padding at an MP3's end may span two packets, and its muxer notes only that of the last.
  void sum_padding(Track& track) {
    auto* trimming = reinterpret_cast<char*>(av_packet_get_side_data(packet_.get(), AV_PKT_DATA_SKIP_SAMPLES, nullptr));
    if (trimming == nullptr) return;
    track.padding += load<uint32_t>(trimming + 4, std::endian::little);
    store(track.padding, std::endian::little, trimming + 4);
  }

  /// Copies the source's other streams as far as the new sound has come, so that the muxer need not hold much.
  void copy_until(double seconds) {
    while (is_copying_ && copied_seconds_ <= seconds && av_read_frame(source_->get(), packet_.get()) >= 0) {
      const AVRational unit = source_->streams()[packet_->stream_index]->time_base;
      for (int64_t* time : {&packet_->dts, &packet_->pts})
        *time -= *time == AV_NOPTS_VALUE ? 0 : av_rescale_q(origin_, {1, AV_TIME_BASE}, unit);
      if (packet_->dts != AV_NOPTS_VALUE) copied_seconds_ = static_cast<double>(packet_->dts) * av_q2d(unit);
      Stream* stream =
          std::cmp_less(packet_->stream_index, streams_.size()) ? &streams_[packet_->stream_index] : nullptr;
      if (stream != nullptr && stream->written != nullptr && stream->codec == nullptr && !is_cover(stream->old))
        send(*stream, unit);
      av_packet_unref(packet_.get());
    }
  }

  // Old and damaged files have packets without times, or with times that step back, which muxers refuse.
  void send(Stream& stream, AVRational unit) {
    AVPacket& packet = *packet_;
    packet.stream_index = stream.written->index;
    av_packet_rescale_ts(&packet, unit, stream.written->time_base);
    const int step = ((*file_)->oformat->flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1;
    if (stream.last_dts != AV_NOPTS_VALUE) packet.dts = std::max(packet.dts, stream.last_dts + step);
    stream.last_dts = packet.dts;
    packet.pts = std::max(packet.pts, packet.dts);
    check(av_interleaved_write_frame(file_->get(), &packet), output_.name, "cannot be written");
  }

  AudioOutput& output_;
  Container container_;
  std::string muxer_;
  std::map<std::string, std::string> tags_;
  std::optional<AudioInput> input_;
  std::optional<MediaFile> source_, file_;
  std::vector<Stream> streams_;
  std::vector<Track> tracks_;
  Packet packet_{av_packet_alloc()};
  int64_t origin_ = 0;  ///< The time in the source, in microseconds, at which the output starts.
  int64_t serial_ = 0;
  double copied_seconds_ = -INFINITY;
  bool is_alike_ = false, is_copying_ = false, has_id3_ = false;
};

}  // namespace

std::unique_ptr<AudioEncoder> create_muxer(AudioOutput& output, const Container& container,
                                           std::span<const AudioFormat> tracks, int bit_rate, Reporter& reporter) {
  return std::make_unique<Muxer>(output, container, tracks, bit_rate, reporter);
}

}  // namespace quell
