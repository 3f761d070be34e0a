#include "features/io/audio/sndfile_decoder.h"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "features/io/audio/mp3_layout.h"
#include "features/io/audio/ogg_layout.h"
#include "features/io/audio/tags.h"
#include "features/io/audio/virtual_file.h"
#include "features/io/audio/wav_metadata.h"

namespace quell {
namespace {

enum class Ending { whole, cut_short, audio_unread };

SampleType sample_type_of(int subtype) {
  switch (subtype) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
      return SampleType::int8;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_ALAC_20:
    case SF_FORMAT_ALAC_24:
      return SampleType::int24;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_ALAC_32:
      return SampleType::int32;
    case SF_FORMAT_FLOAT:
      return SampleType::float32;
    case SF_FORMAT_DOUBLE:
      return SampleType::float64;
    case SF_FORMAT_ULAW:
      return SampleType::mu_law;
    case SF_FORMAT_ALAW:
      return SampleType::a_law;
    default:
      return SampleType::int16;
  }
}

std::string codec_of(int subtype) {
  if (subtype == SF_FORMAT_MPEG_LAYER_III) return "mp3";
  if (subtype == SF_FORMAT_VORBIS) return "vorbis";
  return subtype == SF_FORMAT_OPUS ? "opus" : "";
}

/// The whole number that follows `label` in `text`, or 0.
int64_t number_after(std::string_view text, std::string_view label) {
  const size_t place = text.find(label);
  if (place == std::string_view::npos) return 0;
  text = trimmed(text.substr(place + label.size()));
  return to_number<int64_t>(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

/// libsndfile quietly corrects a size that passes the end of the file. Only its log tells: "SSND : 9 (should be 5)".
bool log_shows_a_cut(SNDFILE* file) {
  std::array<char, 4096> log{};
  sf_command(file, SFC_GET_LOG_INFO, log.data(), log.size());
  return std::ranges::any_of(split(log.data(), '\n'), [](std::string_view line) {
    constexpr auto kSizes = std::to_array<std::string_view>({"data", "riff", "SSND", "Data Size"});
    const int64_t real = number_after(line, "(should be");
    return std::ranges::count(kSizes, split(line, ':').front()) > 0 && real > 0 && number_after(line, ":") > real;
  });
}

class SndfileDecoder : public AudioDecoder {
 public:
  SndfileDecoder(AudioInput input, Reporter& reporter) : input_(std::move(input)), reporter_(reporter) {
    input_.seek(0);
    parts_ = input_.peek(4).starts_with("OggS") ? read_ogg_layout(input_) : OggLayout{{0, input_.size()}, true};
    if (open_part()) describe();
  }

  const std::string& refusal() const { return file_->refusal(); }
  const AudioFormat& format() const override { return format_; }
  double expected_seconds() const override { return static_cast<double>(info_.frames) / info_.samplerate; }
  bool left_audio_unread() const override { return ending_ == Ending::audio_unread; }

  size_t read(std::span<float> samples) override {
    while (true) {
      // After an error libsndfile may go on beyond a hole, which would shift all that follows.
      const int64_t wanted = has_failed_ ? 0 : std::ssize(samples) / format_.channels;
      const int64_t frames = sf_readf_float(file_->handle(), samples.data(), wanted);
      file_->rethrow_failure();
      has_failed_ = has_failed_ || sf_error(file_->handle()) != SF_ERR_NO_ERROR;
      frames_read_ += frames;
      if (frames > 0) return frames * format_.channels;
      if (!start_next_part()) return 0;
    }
  }

 private:
  int type() const { return info_.format & SF_FORMAT_TYPEMASK; }

  bool open_part() {
    info_ = {};
    file_.emplace(input_, parts_.bounds[part_], parts_.bounds[part_ + 1], info_);
    return file_->handle() != nullptr;
  }

  void describe() {
    const int subtype = info_.format & SF_FORMAT_SUBMASK;
    format_ = {.rate = info_.samplerate,
               .channels = info_.channels,
               .sample_type = sample_type_of(subtype),
               .codec = codec_of(subtype)};
    for (const TagNames& names : common_tags()) {
      const char* text = sf_get_string(file_->handle(), names.sndfile);
      if (text != nullptr && *text != '\0') format_.tags.emplace(names.name, text);
    }
    if (type() == SF_FORMAT_MPEG) {
      mp3_ = read_mp3_layout(input_, info_.samplerate);
      input_.seek(0);
      if (mp3_.leading_tag_bytes > 0 && has_room_for_metadata(format_, mp3_.leading_tag_bytes))
        format_.chunks.push_back({"id3 ", std::string(input_.take(mp3_.leading_tag_bytes))});
    }
    if (!format_.codec.empty()) format_.bit_rate = bit_rate();
  }

  /// Unless the file tells better, the mean over its first part.
  int bit_rate() const {
    constexpr double kMaxBitRate = 1e7;
    if (type() == SF_FORMAT_MPEG) return mp3_.bit_rate;
    if (parts_.nominal_bit_rate > 0) return parts_.nominal_bit_rate;
    if (info_.frames <= 0) return 0;
    return static_cast<int>(std::min(8.0 * parts_.bounds[1] * info_.samplerate / info_.frames, kMaxBitRate));
  }

  /// Moves on to the next of several joined recordings, or else notes how the file ended.
  bool start_next_part() {
    if (++part_ + 1 < parts_.bounds.size()) {
      if (!has_failed_ && open_part() && info_.samplerate == format_.rate && info_.channels == format_.channels)
        return true;
      ending_ = Ending::audio_unread;
      return false;
    }
    ending_ = type() == SF_FORMAT_MPEG ? mp3_ending() : ending();
    if (ending_ == Ending::cut_short) {
      reporter_.warn(fmt::format("{}: cut short or damaged; read the {} frames that are there", input_.name().string(),
                                 frames_read_));
    }
    return false;
  }

  Ending ending() {
    const bool is_short = has_failed_ || (info_.frames != SF_COUNT_MAX && frames_read_ < info_.frames);
    if (is_short) return file_->bytes_left() > 0 ? Ending::audio_unread : Ending::cut_short;
    if (type() == SF_FORMAT_NIST) {  // libsndfile ignores the count in a SPHERE header.
      input_.seek(0);
      if (number_after(input_.take(1024), "sample_count -i") > frames_read_) return Ending::cut_short;
    }
    return parts_.is_whole && !log_shows_a_cut(file_->handle()) ? Ending::whole : Ending::cut_short;
  }

  Ending mp3_ending() const {
    constexpr int kGranule = 576;           // Every MP3 frame holds one or two of these.
    constexpr int kMaxPaddingBytes = 3000;  // Two frames that only pad the end need no decoding.
    const int64_t unread = file_->bytes_left() - mp3_.trailing_tag_bytes;
    if (!mp3_.states_length) return unread > 0 || frames_read_ % kGranule != 0 ? Ending::audio_unread : Ending::whole;
    if (unread > kMaxPaddingBytes) return Ending::audio_unread;
    return frames_read_ < info_.frames ? Ending::cut_short : Ending::whole;
  }

  AudioInput input_;
  Reporter& reporter_;
  OggLayout parts_;  // A file of another kind is one whole part.
  size_t part_ = 0;
  Mp3Layout mp3_;
  SF_INFO info_{};
  std::optional<VirtualFile> file_;
  AudioFormat format_;
  int64_t frames_read_ = 0;
  bool has_failed_ = false;
  Ending ending_ = Ending::whole;
};

}  // namespace

std::unique_ptr<AudioDecoder> open_with_sndfile(AudioInput input, Reporter& reporter, std::string& refusal) {
  auto decoder = std::make_unique<SndfileDecoder>(std::move(input), reporter);
  refusal = decoder->refusal();
  if (!refusal.empty()) return nullptr;
  return decoder;
}

}  // namespace quell
