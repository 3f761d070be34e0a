#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "base/reporter.h"

namespace quell {

/// What a recording is like, apart from its samples.
struct AudioFormat {
  int rate = 16000;
  int channels = 1;
};

/// Reads a recording from start to end, in constant memory. Samples are interleaved, with full scale at 1.
/// Failures are FileErrors; damage that leaves audio to read is a warning.
class AudioReader {
 public:
  AudioReader(const std::filesystem::path& path, Reporter& reporter);
  ~AudioReader();

  const AudioFormat& format() const;

  /// Fills the start of `samples` with whole frames and returns that part, which is empty only at the end.
  std::span<float> read(std::span<float> samples);

 private:
  class Decoder;
  std::unique_ptr<Decoder> decoder_;
};

struct MonoAudio {
  int rate = 0;
  std::vector<float> samples;
};

/// A whole recording as the mean of its channels, resampled to `rate` unless that is 0.
MonoAudio read_mono(const std::filesystem::path& path, Reporter& reporter, int rate = 0);

/// Whether the name ends as those of recordings do, in any letter case.
bool has_audio_extension(const std::filesystem::path& path);

}  // namespace quell
