#pragma once

#include <string>

#include "features/io/audio/coders.h"
#include "features/io/audio/samples.h"
#include "features/io/output_file.h"

namespace quell {

/// Writes a WAV file with the plainest header that will do, and turns it into RF64 if it outgrows that.
/// libsndfile has to be told in advance, and drops the chunks that it does not know.
class WavEncoder : public AudioEncoder {
 public:
  static constexpr int64_t kMaxWavBytes = 0xfffffff0;

  WavEncoder(const std::filesystem::path& path, AudioFormat format, int64_t max_wav_bytes = kMaxWavBytes);

  bool has_headroom() const override { return is_floating(format_.sample_type); }
  void write(std::span<const float> samples) override;
  void commit() override;

 private:
  OutputFile file_;
  AudioFormat format_;
  int64_t max_wav_bytes_;
  int64_t data_bytes_ = 0;
  bool is_rf64_ = false;
  std::string block_;
};

}  // namespace quell
