#pragma once

#include "io/audio/coders.h"
#include "io/mono_audio.h"
#include "io/paths.h"

namespace quell {

/// Reads one sound track from start to end, in constant memory. Samples are interleaved and finite, with full scale
/// at 1. Failures are FileErrors; damage that leaves audio to read is a warning.
class AudioReader {
 public:
  /// The path "-" is standard input. With `raw`, a path without an audio extension holds bare samples.
  AudioReader(const std::filesystem::path& path, Reporter& reporter, const std::optional<RawFormat>& raw = {},
              int track = 0, const Excerpt& part = {});

  const AudioFormat& format() const { return decoder_->format; }
  /// Fills the start of `samples` with whole frames and returns that part, which is empty only at the end.
  /// On a pipe it returns what has arrived, and waits only if that is less than a frame.
  std::span<float> read(std::span<float> samples);
  bool is_damaged() const { return !input_.damage.empty(); }

 private:
  AudioInput input_;
  Reporter& reporter_;
  std::unique_ptr<AudioDecoder> decoder_;
  int64_t left_ = INT64_MAX;   ///< Frames to the end of the excerpt; -1 once that is reported.
  int64_t slack_ = INT64_MAX;  ///< How many of those the recording may lack.
};

/// Whether the name ends as those of recordings do, in any letter case.
inline bool has_audio_extension(const std::filesystem::path& path) { return find_container(path) != nullptr; }

}  // namespace quell
