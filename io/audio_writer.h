#pragma once

#include "io/audio_reader.h"

namespace quell {

/// Writes sound tracks in the container that its name asks for, with all else that their source holds. The file
/// appears at `commit`, whole, or never. A pipe gets WAV, and each `write` at once.
class AudioWriter {
 public:
  /// The path "-" is standard output. With `raw`, a path without an audio extension gets bare samples of its type.
  AudioWriter(const std::filesystem::path& path, std::vector<AudioFormat> tracks, Reporter& reporter,
              const std::optional<RawFormat>& raw, int bit_rate);
  AudioWriter(const std::filesystem::path& path, const AudioFormat& format, Reporter& reporter,
              const std::optional<RawFormat>& raw = {})
      : AudioWriter(path, {format}, reporter, raw, 0) {}

  /// Whether samples beyond full scale can be stored.
  bool has_headroom(size_t track) const;
  /// Takes whole frames of interleaved samples. Those that the format cannot hold are mended, and counted in a warning.
  void write(std::span<const float> samples, size_t track = 0);
  /// Warns of what the output could not hold, or refuses if it is to replace the source. Gives the file, if it is one.
  OutputFile* finish();
  void commit() {
    if (OutputFile* file = finish()) file->commit();
  }

 private:
  void report_losses();

  AudioOutput output_;
  std::vector<AudioFormat> tracks_;
  Reporter& reporter_;
  bool is_bare_;  ///< A pipe or raw samples.
  std::unique_ptr<AudioEncoder> encoder_;
  std::vector<float> block_;
  int64_t written_ = 0, clipped_ = 0, not_finite_ = 0;
};

/// Whether `AudioWriter` makes files of this name's extension.
bool is_writable_audio(const std::filesystem::path& path);

}  // namespace quell
