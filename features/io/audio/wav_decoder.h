#pragma once

#include "base/reporter.h"
#include "features/io/audio/coders.h"
#include "features/io/audio/wav_header.h"

namespace quell {

/// Reads plain samples from a WAV file, a pipe of WAV, or a stream without a header. libsndfile cannot serve: it
/// believes the size in the header, and waits on a pipe until a whole block has come.
class WavDecoder : public AudioDecoder {
 public:
  /// `input` stands at the first sample.
  WavDecoder(AudioInput input, WavHeader header, Reporter& reporter);

  const AudioFormat& format() const override { return format_; }
  double expected_seconds() const override;
  size_t read(std::span<float> samples) override;

 private:
  bool find_more_samples();

  AudioInput input_;
  AudioFormat format_;
  Reporter& reporter_;
  std::optional<int64_t> data_end_;
  int64_t frames_read_ = 0;
};

/// Whether samples go on after `data_end`, where the header says that they end. `input` stands just before it.
bool samples_go_on(AudioInput& input, int64_t data_end);

void warn_of_stale_header(const std::filesystem::path& name, Reporter& reporter);

}  // namespace quell
