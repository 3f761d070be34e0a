#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/reporter.h"
#include "features/io/audio_reader.h"

namespace quell {

class AudioEncoder;

/// Writes a recording in the container that its name asks for, keeping as much of `format` as that allows.
/// The file appears at `commit`, whole, or never. A pipe gets WAV, and each `write` at once.
class AudioWriter {
 public:
  /// The path "-" is standard output. With `raw`, a path without an audio extension gets bare samples of its type.
  AudioWriter(const std::filesystem::path& path, const AudioFormat& format, Reporter& reporter,
              const std::optional<RawFormat>& raw = {});
  ~AudioWriter();

  /// Takes whole frames of interleaved samples. Those that the format cannot hold are mended, and counted in a
  /// warning at `commit`.
  void write(std::span<const float> samples);
  void commit();

 private:
  std::filesystem::path name_;
  Reporter& reporter_;
  int channels_;
  std::unique_ptr<AudioEncoder> encoder_;
  std::vector<float> block_;
  bool is_empty_ = true;
  int64_t clipped_ = 0, not_finite_ = 0;
};

/// Writes one channel with 16 bits a sample.
void write_mono(const std::filesystem::path& path, const MonoAudio& audio, Reporter& reporter);

}  // namespace quell
