#pragma once

#include <cstdint>
#include <span>

#include "base/function_ref.h"
#include "base/random.h"
#include "io/sample_store.h"

// Speech and noise at a chosen SNR, as 16-bit files will hold them. docs/mixing.md has the definitions.

namespace quell {

/// A recording to mix, with what one pass over it tells.
struct MixSignal {
  explicit MixSignal(SampleStore all);

  SampleStore samples;
  double dc = 0;     ///< The offset to take off each sample; 0 if it is too small to matter.
  double power = 0;  ///< Without that.
  int64_t peak_position = 0;
};

/// It takes several passes over its two signals, and constant memory.
class Mixture {
 public:
  /// Chooses where in `noise` to start, such that it can be heard while the speech is active. Neither is silent.
  Mixture(const MixSignal& speech, const MixSignal& noise, int rate, Random& random);

  /// `speech_gain` is lowered if anything would clip. Throws an Error if there is no speech, or no noise during it.
  void set_levels(double snr_db, double speech_gain);

  int64_t noise_offset() const { return offset_; }
  double speech_gain() const { return speech_gain_; }
  double noise_gain() const { return noise_gain_; }
  /// In dB, after rounding.
  double snr() const { return snr_; }

  /// Shows the clean and the noisy samples, rounded to 16 bits.
  void for_each_block(FunctionRef<void(std::span<const float>, std::span<const float>)> visit) const;

 private:
  using Visit = FunctionRef<void(std::span<const float> clean, std::span<const float> noise, bool is_active)>;
  struct Powers {
    double speech, noise;
  };

  void for_each_frame(Visit visit) const;
  void find_threshold();
  /// Over the active frames.
  Powers powers() const;
  void add_noise(std::span<const float> clean, std::span<const float> noise, std::vector<float>& noisy) const;

  const MixSignal &speech_, &noise_;
  int64_t frame_, offset_ = 0;
  bool is_rounded_ = false;
  double speech_gain_ = 1, noise_gain_ = 1, threshold_ = 0, snr_ = 0;
};

}  // namespace quell
