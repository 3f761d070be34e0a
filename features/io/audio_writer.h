#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "base/reporter.h"
#include "features/io/audio_reader.h"

namespace quell {

/// Writes a recording in the container that its name asks for, keeping as much of `format` as that allows.
/// The file appears at `commit`, whole, or never.
class AudioWriter {
 public:
  AudioWriter(const std::filesystem::path& path, const AudioFormat& format, Reporter& reporter);
  ~AudioWriter();

  /// Takes whole frames of interleaved samples.
  void write(std::span<const float> samples);
  void commit();

 private:
  class Encoder;
  std::unique_ptr<Encoder> encoder_;
};

/// Writes one channel with 16 bits a sample.
void write_mono(const std::filesystem::path& path, const MonoAudio& audio, Reporter& reporter);

}  // namespace quell
