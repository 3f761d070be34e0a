#pragma once

#include <span>

#include "features/io/audio_format.h"

namespace quell {

/// One way of getting at the samples of a recording. AudioReader chooses among them and checks what they give.
class AudioDecoder {
 public:
  virtual ~AudioDecoder() = default;

  virtual const AudioFormat& format() const = 0;
  /// Fills the start of `samples` with whole frames and returns the count of samples. Not called again after a 0.
  virtual size_t read(std::span<float> samples) = 0;
  /// As in AudioReader.
  virtual double expected_seconds() const = 0;
  /// After the end: whether the file goes on with audio that this decoder cannot reach.
  virtual bool left_audio_unread() const { return false; }
};

/// One way of storing samples. AudioWriter chooses among them and gives them only what they can take.
class AudioEncoder {
 public:
  virtual ~AudioEncoder() = default;

  /// Whether samples beyond full scale can be stored.
  virtual bool has_headroom() const = 0;
  /// Whether a file without any samples could be opened again.
  virtual bool can_be_empty() const { return true; }
  /// Takes a small block of whole frames of finite samples.
  virtual void write(std::span<const float> samples) = 0;
  virtual void commit() = 0;
};

}  // namespace quell
