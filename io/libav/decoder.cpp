#include <cmath>
#include <numeric>

#include "features/resampling/resampler.h"
#include "io/audio/sample_chunks.h"
#include "io/byte_order.h"
#include "io/libav/contents.h"
#include "io/libav/libav.h"

namespace quell {
namespace {

/// For the containers that libav reads up to a cut without a word.
bool is_cut(AudioInput& input, std::string_view container) {
  const auto number_at = [&](int64_t position, std::endian order) -> int64_t {
    input.position = std::max<int64_t>(position, 0);
    const std::string_view bytes = input.peek(4);
    return bytes.size() == 4 ? load<uint32_t>(bytes, order) : 0;
  };
  if (input.size < 0) return false;
  if (container == "avi") return number_at(4, std::endian::little) % UINT32_MAX > input.size;
  if (container != "flv") return false;
  // Each tag's size follows it, and the size of its data is in its header of 11 bytes.
  const int64_t last_tag = number_at(input.size - 4, std::endian::big);
  return (number_at(input.size - 4 - last_tag, std::endian::big) & 0xffffff) + 11 != last_tag;
}

SampleType sample_type_of(const AVCodecContext& codec, const AudioFormat& format) {
  if (const auto* pcm = std::ranges::find(kPcmCodecs, format.codec); pcm != kPcmCodecs.end())
    return static_cast<SampleType>(pcm - kPcmCodecs.begin());
  const AVSampleFormat stored = av_get_packed_sample_fmt(codec.sample_fmt);
  if (!format.is_lossless || av_get_bytes_per_sample(stored) <= 2) return SampleType::int16;
  if (stored == AV_SAMPLE_FMT_FLT || stored == AV_SAMPLE_FMT_DBL)
    return stored == AV_SAMPLE_FMT_FLT ? SampleType::float32 : SampleType::float64;
  return codec.bits_per_raw_sample > 0 && codec.bits_per_raw_sample <= 24 ? SampleType::int24 : SampleType::int32;
}

std::unique_ptr<SampleChunks> open_chunks(AudioInput& input, const std::optional<RawFormat>& raw) {
  if (!raw && !SampleChunks::is_wav(input.peek(12))) return nullptr;
  auto chunks = raw ? std::make_unique<SampleChunks>(input, *raw) : std::make_unique<SampleChunks>(input);
  chunks->is_held = true;  // With the header libav would read 64 KiB of samples, and a live stream would wait.
  return chunks;
}

class Decoder : public AudioDecoder {
 public:
  Decoder(AudioInput& input, const std::optional<RawFormat>& raw, int track, const AudioFormat* first)
      : input_(input),
        chunks_(open_chunks(input, raw)),
        file_(chunks_ ? static_cast<Bytes&>(*chunks_) : input, input.name, chunks_ ? "wav" : "", false) {
    format = {.track = track, .tracks = 0};
    for (AVStream* stream : file_.streams()) {
      if (is_of(stream, AVMEDIA_TYPE_AUDIO) && format.tracks++ == track) stream_ = stream;
      has_video_ = has_video_ || (is_of(stream, AVMEDIA_TYPE_VIDEO) && !is_cover(stream));
      stream->discard = stream == stream_ ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    }
    if (stream_ == nullptr)
      throw FileError(input.name, "has no sound track{}", track > 0 ? fmt::format(" {}", track + 1) : "");
    AVCodecParameters& coding = *stream_->codecpar;
    if (chunks_) {
      av_opt_set_int(file_->priv_data, "ignore_length", 1, 0);
      chunks_->is_held = false;
      file_->pb->eof_reached = 0;
    }
    note_damage(take_logged_error({file_.get()}));
    codec_.reset(avcodec_alloc_context3(avcodec_find_decoder(coding.codec_id)));
    avcodec_parameters_to_context(codec_.get(), &coding);
    codec_->pkt_timebase = stream_->time_base;
    codec_->err_recognition = AV_EF_CRCCHECK;
    format.codec = avcodec_get_name(coding.codec_id);
    check(avcodec_open2(codec_.get(), codec_->codec, nullptr), input.name,
          fmt::format("its {} sound cannot be decoded", format.codec));
    is_bare_ = chunks_ && format.codec.starts_with("pcm_");
    has_frame_ = !is_bare_ && decode();
    if (!has_frame_ && !is_bare_ && first == nullptr && !input.damage.empty())
      throw FileError(input.name, "cannot be read as audio: {}", input.damage);
    describe();
    if (first != nullptr) std::tie(format.rate, format.channels) = std::tie(first->rate, first->channels);
    if (!raw) find_contents();
  }

  size_t read(std::span<float> samples) override {
    while (silence_ == 0 && given_ == ready_.size() && !has_ended_) refill();
    const size_t count = std::min(samples.size(), silence_ > 0 ? silence_ : ready_.size() - given_);
    if (silence_ > 0) {
      std::fill_n(samples.begin(), count, 0);
      silence_ -= count;
    } else {
      std::copy_n(ready_.data() + given_, count, samples.begin());
      given_ += count;
    }
    return count;
  }

  // Only FLAC's frames state their place to the sample, and need none before them.
  int64_t skip(int64_t frames) override {
    if (!is_in("flac") || input_.size < 0 || format.start_seconds != 0 ||
        av_seek_frame(file_.get(), stream_->index, frames, AVSEEK_FLAG_BACKWARD) < 0)
      return 0;
    avcodec_flush_buffers(codec_.get());
    has_frame_ = decode();
    const int64_t reached = has_frame_ ? std::clamp<int64_t>(frame_->pts, 0, frames) : 0;
    clock_ = static_cast<double>(reached) / format.rate;
    return reached;
  }

 private:
  void describe() {
    const AVChannelLayout& layout = codec_->ch_layout;
    format.rate = codec_->sample_rate;
    if (is_in("ogg") && format.codec == "opus" &&
        codec_->extradata_size >= 16) {  // It is decoded at 48 kHz, whatever it was.
      const auto original = load<uint32_t>(reinterpret_cast<char*>(codec_->extradata) + 12, std::endian::little);
      for (const int rate : {24000, 16000, 12000, 8000})
        format.rate = original > 0 && std::cmp_less_equal(original, rate) ? rate : format.rate;
    }
    format.channels = layout.nb_channels;
    check_limits(input_.name, format);
    format.speaker_mask = layout.order == AV_CHANNEL_ORDER_NATIVE ? layout.u.mask : 0;
    format.is_lossless =
        is_lossless(codec_->codec_id) && (format.codec != "dts" || codec_->profile == FF_PROFILE_DTS_HD_MA);
    format.sample_type = sample_type_of(*codec_, format);
    const int64_t bit_rate =
        stream_->codecpar->bit_rate > 0 || file_->nb_streams > 1 ? stream_->codecpar->bit_rate : file_->bit_rate;
    format.bit_rate = format.is_lossless ? 0 : static_cast<int>(std::clamp<int64_t>(bit_rate, 0, 10'000'000));
    format.seconds = stream_->duration > 0 ? seconds(stream_->duration) : std::max(file_->duration / 1e6, 0.0);
    if (has_frame_ && frame_->pts != AV_NOPTS_VALUE) clock_ = format.start_seconds = seconds(frame_->pts);
  }

  void find_contents() {
    const int64_t position = input_.position;
    std::optional<MediaFile> whole;  // With the tags that `chunks_` keeps from the decoder.
    if (chunks_ && input_.size >= 0) {
      input_.position = 0;
      whole.emplace(input_, input_.name, "wav", false);
    }
    list_contents(whole ? *whole : file_, whole ? whole->streams().front() : stream_, format);
    if (input_.size >= 0) list_unread_contents(input_, file_->iformat->name, format);
    if (is_cut(input_, file_->iformat->name)) note_damage("its end is missing");
    input_.position = position;
  }

  bool is_in(std::string_view container) const { return file_->iformat->name == container; }
  double seconds(int64_t time) const { return static_cast<double>(time) * av_q2d(stream_->time_base); }
  void note_damage(const std::string& sign) {
    if (!sign.empty() && input_.damage.empty())
      input_.damage = fmt::format("cut short or damaged ({}); read what is there", sign);
  }

  // libav's own packets of PCM would wait on a pipe until they are full.
  int read_packet() {
    av_packet_unref(packet_.get());
    if (!is_bare_) return av_read_frame(file_.get(), packet_.get());
    const int bytes = codec_->ch_layout.nb_channels * std::max(av_get_bits_per_sample(codec_->codec_id) / 8, 1);
    if (const int status = av_new_packet(packet_.get(), bytes * 4096); status < 0) return status;
    int size = std::max(avio_read_partial(file_->pb, packet_->data, packet_->size), 0);
    if (size % bytes != 0) size += std::max(avio_read(file_->pb, packet_->data + size, bytes - size % bytes), 0);
    if (size % bytes > 1) note_damage("it ends inside a frame");  // One byte may be padding.
    av_shrink_packet(packet_.get(), size - size % bytes);
    return packet_->size > 0 ? 0 : AVERROR_EOF;
  }

  /// libav trims very short files wrongly. In a Vorbis file of one page it counts samples for the first packet, which
  /// gives none. In an MP3 it forgets the start where a packet holds the end too.
  void mend_trimming() {
    if (!overcount_) overcount_ = is_in("ogg") && format.codec == "vorbis" && packet_->pts == 0 ? packet_->duration : 0;
    auto* ends = reinterpret_cast<char*>(av_packet_get_side_data(packet_.get(), AV_PKT_DATA_SKIP_SAMPLES, nullptr));
    if (ends == nullptr) return;
    constexpr std::endian kOrder = std::endian::little;
    store<uint32_t>(std::max<int64_t>(load<uint32_t>(ends + 4, kOrder) - *overcount_, 0), kOrder, ends + 4);
    if (is_in("mp3") && packet_->pts > 0 && packet_->pts < stream_->start_time)
      store<uint32_t>(std::lround(seconds(stream_->start_time - packet_->pts) * codec_->sample_rate), kOrder, ends);
  }

  /// Gets the next frame, past any damage. False at the end.
  bool decode() {
    constexpr int kMaxFailures = 1000, kMaxPauseBytes = 7;
    for (int failures = 0;;) {
      int status = avcodec_receive_frame(codec_.get(), frame_.get());
      note_damage(take_logged_error({file_.get(), codec_.get()}));
      if (status == 0 || status == AVERROR_EOF || failures > 2 * kMaxFailures) return status == 0;
      if (status == AVERROR(EAGAIN)) status = failures < kMaxFailures ? read_packet() : AVERROR_EOF;
      if (status == 0 && packet_->stream_index != stream_->index) continue;
      // In a pause, a phone sends frames with little or nothing in them, which libav does not decode.
      if (status == 0 && format.codec.starts_with("amr") && packet_->size <= kMaxPauseBytes) {
        av_frame_unref(frame_.get());
        frame_->sample_rate = codec_->sample_rate;
        return true;
      }
      if (status == 0 && (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0 && !chunks_) note_damage("a packet is not whole");
      if (status == 0 && is_in("w64") && codec_->block_align > 1) {  // Its padding is counted among the samples.
        av_shrink_packet(packet_.get(), packet_->size - packet_->size % codec_->block_align);
        if (packet_->size == 0) continue;
      }
      if (status == 0) mend_trimming();
      failures = status == 0 ? 0 : failures + 1;
      if (status == 0 || status == AVERROR_EOF)
        status = avcodec_send_packet(codec_.get(), status == 0 ? packet_.get() : nullptr);
      note_damage(take_logged_error({file_.get(), codec_.get()}));
      if (status < 0 && status != AVERROR_EOF) note_damage("a packet cannot be decoded");
    }
  }

  void refill() {
    ready_.clear();
    given_ = 0;
    has_ended_ = !std::exchange(has_frame_, false) && !decode();
    if (resampler_ && (has_ended_ || frame_->sample_rate != rate_)) std::exchange(resampler_, nullptr)->finish(ready_);
    if (has_ended_) {
      const bool states_length =
          file_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM && stream_->duration > 0 && input_.size >= 0;
      if (states_length && !chunks_ && clock_ + 0.25 < format.seconds)
        note_damage("it is shorter than its header says");
      return;
    }
    check_limits(input_.name, {.rate = rate_ = frame_->sample_rate});
    if (!resampler_) resampler_ = std::make_unique<Resampler>(rate_, format.rate, format.channels);
    // Silence in the place of lost sound keeps the rest in its place. A jump in a broadcast's clock is no such loss.
    constexpr double kJitter = 0.02;
    const double longest = (file_->iformat->flags & AVFMT_TS_DISCONT) != 0 ? 10 : 3600;
    const double gap = frame_->pts == AV_NOPTS_VALUE || chunks_ || is_in("mp3") ? 0 : seconds(frame_->pts) - clock_;
    if (gap > kJitter && gap < longest) {
      note_damage("sound is missing, and silence takes its place");
      silence_ = std::llround(gap * format.rate) * format.channels;
    }
    if (silence_ > 0 || std::abs(gap) >= longest) clock_ += gap;
    if (has_video_ && gap < -kJitter - frame_->nb_samples / 1.0 / rate_ && gap > -1)
      return;  // It runs ahead of the picture.
    decoded_.clear();
    if (frame_->nb_samples == 0) decoded_.resize(rate_ / 50 * format.channels);
    for_each_sample(*frame_, [this](auto value, double scale, auto zero) {
      decoded_.push_back(static_cast<float>((value - zero) * (1 / scale)));
    });
    if (frame_->nb_samples > 0 && frame_->ch_layout.nb_channels != format.channels)
      remix(frame_->ch_layout.nb_channels);
    clock_ += static_cast<double>(decoded_.size()) / format.channels / rate_;
    resampler_->process(decoded_, ready_);
  }

  /// For a part with other channels than the first: each channel gets their mean.
  void remix(int channels) {
    input_.damage = "its number of channels changes; the parts that differ from the first are mixed down";
    const std::vector<float> part = std::exchange(decoded_, {});
    for (auto frame = part.begin(); frame != part.end(); frame += channels)
      decoded_.insert(decoded_.end(), format.channels, std::accumulate(frame, frame + channels, 0.0F) / channels);
  }

  AudioInput& input_;
  std::unique_ptr<SampleChunks> chunks_;
  MediaFile file_;
  AVStream* stream_ = nullptr;
  Codec codec_;
  Packet packet_{av_packet_alloc()};
  Frame frame_{av_frame_alloc()};
  std::unique_ptr<Resampler> resampler_;
  std::vector<float> decoded_, ready_;
  size_t given_ = 0, silence_ = 0;
  std::optional<int64_t> overcount_;
  int rate_ = 0;
  double clock_ = 0;  ///< The time at which the next frame is due.
  bool is_bare_ = false, has_video_ = false, has_frame_ = false, has_ended_ = false;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_stream(AudioInput& input, const std::optional<RawFormat>& raw, int track,
                                          const AudioFormat* first) {
  return std::make_unique<Decoder>(input, raw, track, first);
}

}  // namespace quell
