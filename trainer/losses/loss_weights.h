#pragma once

namespace quell {

/// How much each kind of error counts in a band network's loss.
struct LossWeights {
  float magnitude = 0.7F;     ///< Its part of the compressed spectrum's error; the rest goes to the complex value.
  float removed_speech = 2;   ///< The factor on the error of a magnitude that is too low.
  float treble = 0.5F;        ///< The factor on the mean error above 8 kHz.
  float short_frames = 0.3F;  ///< The part of the spectrum's error that is taken in frames a quarter as long.
  /// Both spectra are compressed with this much of the clean bin's power added. Compression is steep near zero, so
  /// without it a bin that overlap-add happens to cancel has a gradient that any rounding changes.
  float compression_floor = 1e-3F;
  float perceptual = 1.5F;
  float added_sound = 0.9F;  ///< Within the perceptual error, the extra for sound that the clean frame lacks.
  float envelope = 0;
  float snr = 0.01F;
};

}  // namespace quell
