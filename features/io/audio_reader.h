#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/reporter.h"
#include "features/io/audio_format.h"

namespace quell {

class AudioDecoder;

/// Reads a recording from start to end, in constant memory. Samples are interleaved and finite, with full scale
/// at 1. Failures are FileErrors; damage that leaves audio to read is a warning.
class AudioReader {
 public:
  /// The path "-" is standard input. With `raw`, a path without an audio extension holds bare samples.
  AudioReader(const std::filesystem::path& path, Reporter& reporter, const std::optional<RawFormat>& raw = {});
  ~AudioReader();

  const AudioFormat& format() const { return format_; }

  /// The length that the file claims, which may be wrong, and is good only for showing progress; 0 if unknown.
  double expected_seconds() const;

  /// Fills the start of `samples` with whole frames and returns that part, which is empty only at the end.
  /// On a pipe it returns what has arrived, and waits only if that is less than a frame.
  std::span<float> read(std::span<float> samples);

 private:
  void hand_over_to_ffmpeg();

  std::filesystem::path name_;
  Reporter& reporter_;
  std::unique_ptr<AudioDecoder> decoder_;
  AudioFormat format_;
  int64_t samples_read_ = 0;
  bool has_ended_ = false, has_warned_of_nan_ = false;
};

struct MonoAudio {
  int rate = 0;
  std::vector<float> samples;
};

/// A whole recording as the mean of its channels, resampled to `rate` unless that is 0.
MonoAudio read_mono(const std::filesystem::path& path, Reporter& reporter, int rate = 0);

/// Whether the name ends as those of recordings do, in any letter case.
bool has_audio_extension(const std::filesystem::path& path);

/// Whether the path is "-", a named pipe or a device: audio flows through it, and it is never replaced.
bool is_pipe(const std::filesystem::path& path);

}  // namespace quell
