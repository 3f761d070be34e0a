#include "features/io/audio/sndfile_encoder.h"

#include <sndfile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "features/io/audio/mp3_layout.h"
#include "features/io/audio/samples.h"
#include "features/io/audio/tags.h"
#include "features/io/audio/virtual_file.h"
#include "features/io/resampler.h"

namespace quell {
namespace {

struct Coding {
  int subtype;
  int integer_bits = 0;  // 0 where libsndfile is given floats.
};

/// The ways to store a sample type, best first. Every container takes the last.
std::vector<Coding> codings_of(SampleType type) {
  constexpr Coding kInt16{SF_FORMAT_PCM_16, 16}, kInt24{SF_FORMAT_PCM_24, 24}, kInt32{SF_FORMAT_PCM_32, 32};
  using enum SampleType;
  if (type == int8) return {{SF_FORMAT_PCM_S8, 8}, {SF_FORMAT_PCM_U8, 8}, kInt16};
  if (type == mu_law || type == a_law) return {{type == mu_law ? SF_FORMAT_ULAW : SF_FORMAT_ALAW, 16}, kInt16};
  if (is_floating(type)) return {{type == float32 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE}, kInt32, kInt24};
  if (type == int32 || type == int64) return {kInt32, kInt24};
  return {type == int24 ? kInt24 : kInt16};
}

Coding choose_coding(const Container& container, const AudioFormat& format) {
  if (container.codec == "mp3") return {SF_FORMAT_MPEG_LAYER_III};
  // Voice messages are often Opus in a file named .ogg.
  if (!container.codec.empty())
    return {container.codec == "opus" || format.codec == "opus" ? SF_FORMAT_OPUS : SF_FORMAT_VORBIS};
  const std::vector<Coding> codings = codings_of(format.sample_type);
  return *std::find_if(codings.begin(), codings.end() - 1, [&](const Coding& coding) {
    const SF_INFO info{.samplerate = format.rate, .channels = 1, .format = container.sndfile_type | coding.subtype};
    return sf_format_check(&info) == SF_TRUE;
  });
}

/// The lowest rate of the codec that loses no bandwidth, else its highest.
int choose_rate(int subtype, int rate) {
  const auto among = [rate](std::initializer_list<int> rates) {
    return *std::lower_bound(rates.begin(), rates.end() - 1, rate);
  };
  if (subtype == SF_FORMAT_OPUS) return among({8000, 12000, 16000, 24000, 48000});
  if (subtype == SF_FORMAT_MPEG_LAYER_III) return among({8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000});
  return subtype == SF_FORMAT_VORBIS ? std::clamp(rate, 8000, 192000) : rate;
}

// libsndfile takes no bit rate, only a level from 0 (largest) to 1 (smallest), which it spreads over a codec's range.

double mp3_level(const SF_INFO& info, int bit_rate) {
  const std::span<const int> choices = mp3_kilobit_rates(info.samplerate);
  const double highest = info.samplerate < 16000 ? 64 : choices.back();
  const int kilobits = bit_rate > 0 ? bit_rate / 1000 : (info.samplerate < 32000 ? 64 : 96) * info.channels;
  const int chosen = *std::lower_bound(choices.begin(), choices.end() - 1, kilobits);
  return (highest - chosen - 0.5) / (highest - choices.front());
}

double opus_level(const SF_INFO& info, int bit_rate) {
  constexpr double kLowest = 6000, kHighest = 256000, kUsual = 64000;  // For each channel.
  return (kHighest - (bit_rate > 0 ? static_cast<double>(bit_rate) / info.channels : kUsual)) / (kHighest - kLowest);
}

double vorbis_level(const SF_INFO& info, int bit_rate) {
  // The nominal kbit/s of qualities 0 to 10 for stereo at 44.1 kHz, of which mono takes about 0.6.
  // They fall roughly as the root of the sampling rate.
  constexpr std::array kNominal{64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 500};
  if (bit_rate == 0) return 0.4;
  const double kilobits =
      bit_rate / 1000.0 * std::sqrt(44100.0 / info.samplerate) / (info.channels == 1 ? 0.6 : 0.5 * info.channels);
  return 1 -
         0.1 * static_cast<double>(std::lower_bound(kNominal.begin(), kNominal.end() - 1, kilobits) - kNominal.begin());
}

class SndfileEncoder : public AudioEncoder {
 public:
  SndfileEncoder(const std::filesystem::path& path, const Container& container, const AudioFormat& format,
                 Reporter& reporter)
      : output_(path),
        type_(container.sndfile_type),
        coding_(choose_coding(container, format)),
        info_{.samplerate = choose_rate(coding_.subtype, format.rate),
              .channels = format.channels,
              .format = type_ | coding_.subtype},
        resampler_(format.rate, info_.samplerate, format.channels) {
    if (sf_format_check(&info_) != SF_TRUE)
      throw FileError(path, "a {} file cannot hold {} channels; write a .wav instead", container.extension,
                      format.channels);
    if (type_ == SF_FORMAT_MPEG) output_.append(id3_tag(format));
    SF_INFO info = info_;
    file_.emplace(output_, info);
    if (file_->handle() == nullptr) fail(file_->refusal());

    sf_command(file_->handle(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);  // It would hold the time of day.
    set_bit_rate(format);
    if (type_ != SF_FORMAT_MPEG) set_tags(format);
    if (info_.samplerate != format.rate) {
      reporter.note(fmt::format("{}: written at {} Hz, since its codec has no {} Hz", path.string(), info_.samplerate,
                                format.rate));
    }
  }

  bool has_headroom() const override {
    return coding_.subtype == SF_FORMAT_FLOAT || coding_.subtype == SF_FORMAT_DOUBLE;
  }
  bool can_be_empty() const override { return coding_.subtype != SF_FORMAT_OPUS; }

  void write(std::span<const float> samples) override {
    resampler_.process(samples, block_);
    write_block();
  }

  void commit() override {
    resampler_.finish(block_);
    write_block();
    // FLAC and MP3 get their header with the first samples. Asked for at the start, Vorbis would get two.
    if (is_empty_ && type_ != SF_FORMAT_OGG) sf_command(file_->handle(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
    file_->close();
    output_.commit();
  }

 private:
  void set_bit_rate(const AudioFormat& format) {
    // The bit rate of one codec says little about what another needs.
    const auto rate_of = [&](std::string_view codec) { return format.codec == codec ? format.bit_rate : 0; };
    double level = 0;
    if (coding_.subtype == SF_FORMAT_MPEG_LAYER_III) {
      level = mp3_level(info_, rate_of("mp3"));
    } else if (coding_.subtype == SF_FORMAT_OPUS) {
      level = opus_level(info_, rate_of("opus"));
    } else if (coding_.subtype == SF_FORMAT_VORBIS) {
      level = vorbis_level(info_, rate_of("vorbis"));
    } else {
      return;
    }
    level = std::clamp(level, 0.0, 1.0);
    sf_command(file_->handle(), SFC_SET_COMPRESSION_LEVEL, &level, sizeof level);
    int mode = SF_BITRATE_MODE_CONSTANT;
    if (type_ == SF_FORMAT_MPEG) sf_command(file_->handle(), SFC_SET_BITRATE_MODE, &mode, sizeof mode);
  }

  void set_tags(const AudioFormat& format) {
    for (const TagNames& names : common_tags()) {
      const auto tag = format.tags.find(std::string(names.name));
      if (tag != format.tags.end()) sf_set_string(file_->handle(), names.sndfile, tag->second.c_str());
    }
  }

  void write_block() {
    constexpr int64_t kMaxAiffBytes = 0xfffffff0;
    int64_t written = 0;
    if (const int bits = coding_.integer_bits; bits == 0) {
      written = sf_write_float(file_->handle(), block_.data(), std::ssize(block_));
    } else {
      // libsndfile's own scale is one step short of that of its reading, and it wraps what is too large.
      steps_.resize(block_.size());
      std::ranges::transform(block_, steps_.begin(),
                             [bits](float sample) { return quantise(sample, bits) << (32 - bits); });
      written = sf_write_int(file_->handle(), steps_.data(), std::ssize(steps_));
    }
    file_->rethrow_failure();
    if (written != std::ssize(block_)) fail(sf_strerror(file_->handle()));
    if (type_ == SF_FORMAT_AIFF && output_.size() > kMaxAiffBytes) fail("AIFF ends at 4 GiB; write a .wav instead");
    is_empty_ = is_empty_ && block_.empty();
    block_.clear();
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw FileError(output_.path(), "cannot be written: {}", cause);
  }

  OutputFile output_;
  int type_;
  Coding coding_;
  SF_INFO info_;
  Resampler resampler_;
  std::optional<VirtualFile> file_;
  std::vector<float> block_;
  std::vector<int32_t> steps_;
  bool is_empty_ = true;
};

}  // namespace

std::unique_ptr<AudioEncoder> create_with_sndfile(const std::filesystem::path& path, const Container& container,
                                                  const AudioFormat& format, Reporter& reporter) {
  return std::make_unique<SndfileEncoder>(path, container, format, reporter);
}

}  // namespace quell
