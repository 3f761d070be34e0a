#pragma once

#include "nnet/band/band_features.h"
#include "trainer/losses/loss_weights.h"

// The terms of a band network's loss, each with its derivative.

namespace quell {

inline constexpr int kBarkBands = 32;

/// What the loss's first pass finds in a frame. The clean clip has a power of 1.
struct FrameMeasures {
  float found[kBarkBands];  ///< The amplitude of the estimate in each band.
  float wanted[kBarkBands];
  float cubed_perceptual_error;  ///< So that a clip's worst frames count most.
  float error_power;
};

/// The squared error of one bin of a compressed spectrum.
class CompressedError {
 public:
  QUELL_HOST_DEVICE CompressedError(Bin estimate, Bin clean, const LossWeights& weights)
      : estimate_(estimate),
        found_(estimate, weights.compression_floor * clean.power()),
        on_complex_(1 - weights.magnitude) {
    const CompressedBin wanted(clean, weights.compression_floor * clean.power());
    magnitude_error_ = found_.magnitude() - wanted.magnitude();
    complex_error_ = found_.value - wanted.value;
    on_magnitude_ = weights.magnitude * (magnitude_error_ < 0 ? weights.removed_speech : 1);
  }

  QUELL_HOST_DEVICE float value() const {
    return on_magnitude_ * magnitude_error_ * magnitude_error_ + on_complex_ * complex_error_.power();
  }

  /// By the estimate: a part along it, through its power, and one along the complex error.
  QUELL_HOST_DEVICE Bin gradient() const {
    constexpr float kExponent = CompressedBin::kExponent;
    const float along_estimate = on_magnitude_ * magnitude_error_ * kExponent * found_.magnitude() +
                                 on_complex_ * (kExponent - 1) * dot(complex_error_, found_.value);
    return estimate_ * (2 * along_estimate / found_.power) + complex_error_ * (2 * on_complex_ * found_.factor);
  }

 private:
  Bin estimate_;
  CompressedBin found_;
  Bin complex_error_;
  float magnitude_error_ = 0, on_magnitude_ = 0, on_complex_;
};

/// Bands of equal width up to 8 kHz on Traunmüller's Bark scale, which grows as f / (f + 1960 Hz).
struct BarkBands {
  // Frequencies count in the bins of a frame of 32 ms.
  static constexpr double kUnitHz = 31.25;
  static constexpr int kUnits = 257;
  static constexpr int kKnee = 63;
  static constexpr int kScale = kBarkBands * (kUnits + kKnee);

  static int band_at(double units) {
    return static_cast<int>(fmin(kScale * units / (kUnits * (units + kKnee)), kBarkBands - 1));
  }
  QUELL_HOST_DEVICE static int first_unit(int band) { return divide_up(kKnee * kUnits * band, kScale - kUnits * band); }

  /// How much of a bin's power counts: the ear makes little of what is under 125 Hz.
  QUELL_HOST_DEVICE float audibility(int bin) const {
    const float square = static_cast<float>(bin * bin) * units_in_bin * units_in_bin;
    return square * square / (square * square + 256);
  }

  const int16_t* first_bin = nullptr;  ///< Of each band, and then the end of the last.
  const int16_t* band_of = nullptr;    ///< Each bin under 8 kHz.
  float units_in_bin = 1;
};

/// How far a frame's loudness is from the clean frame's, band by band, once both have the same power. Added sound
/// counts extra, up to a point: it stands out, but a frame that it has spoilt cannot get much worse.
class PerceptualError {
 public:
  template <class Team>
  QUELL_HOST_DEVICE PerceptualError(const Team& team, const FrameMeasures& frame, const LossWeights& weights)
      : frame_(frame), on_added_(weights.added_sound) {
    const auto power_in = [&](const float* bands) {
      return kQuietFrame + team.sum(kBarkBands, [&](int band) { return bands[band] * bands[band]; });
    };
    found_power_ = power_in(frame.found);
    gain_ = fminf(power_in(frame.wanted) / found_power_, kLargestGain);
    distance_ = sqrtf(1e-10F + team.sum(kBarkBands, [&](int band) { return at(band).square; }) / kBarkBands);
    added_ = team.sum(kBarkBands, [&](int band) { return at(band).added; }) / kBarkBands;
    along_found_ = team.sum(kBarkBands, [&](int band) { return matched_gradient(band) * power_of_band(band); });
  }

  QUELL_HOST_DEVICE float value() const { return distance_ + on_added_ * added_ * kSpoilt / (added_ + kSpoilt); }

  /// By a band's power.
  QUELL_HOST_DEVICE float gradient(int band) const {
    return gain_ * (matched_gradient(band) - (gain_ < kLargestGain ? along_found_ / found_power_ : 0));
  }

 private:
  static constexpr float kExponent = 0.23F;     ///< Zwicker's, from power to loudness.
  static constexpr float kInaudible = 2.1e-6F;  ///< A band's power, 57 dB under the clip's.
  static constexpr float kQuietFrame = 1e-4F;
  static constexpr float kLargestGain = 2;    ///< Without a bound, the network learns to turn whole frames down.
  static constexpr float kUnnoticed = 1.25F;  ///< A ratio of loudnesses that costs nothing.
  static constexpr float kLargestBoost = 12;  ///< On added sound in a band that should be far quieter.
  static constexpr float kSpoilt = 0.06F;     ///< The most that added sound can cost a frame.

  /// A band's two errors, and their derivatives by its power after the gain.
  struct Errors {
    float square, added, square_gradient, added_gradient;
  };

  QUELL_HOST_DEVICE float power_of_band(int band) const { return frame_.found[band] * frame_.found[band]; }

  QUELL_HOST_DEVICE Errors at(int band) const {
    const float found = gain_ * power_of_band(band) + kInaudible;
    const float wanted = frame_.wanted[band] * frame_.wanted[band] + kInaudible;
    const float loudness = powf(found, kExponent);
    const float right = powf(wanted, kExponent);
    const float lack = right - kUnnoticed * loudness;
    const float excess = loudness - kUnnoticed * right;
    const float rise = kExponent * loudness / found;
    if (lack > 0) return {lack * lack, 0, -2 * lack * rise * kUnnoticed, 0};
    if (excess <= 0) return {};
    const float share = found / (found + kLargestBoost * wanted);
    return {excess * excess, kLargestBoost * share * excess, 2 * excess * rise,
            kLargestBoost * share * (rise + excess * (1 - share) / found)};
  }

  QUELL_HOST_DEVICE float matched_gradient(int band) const {
    const Errors errors = at(band);
    const float unspoilt = kSpoilt / (added_ + kSpoilt);
    return (errors.square_gradient / (2 * distance_) + on_added_ * unspoilt * unspoilt * errors.added_gradient) /
           kBarkBands;
  }

  const FrameMeasures& frame_;
  float on_added_;
  float found_power_, gain_, distance_, added_, along_found_;
};

/// One minus the correlation of a band's amplitude with the clean one over about a syllable, which is what makes
/// speech intelligible. Each octave from 125 Hz to 4.4 kHz counts alike.
class EnvelopeError {
 public:
  static constexpr int kFrames = 24;

  QUELL_HOST_DEVICE EnvelopeError(const FrameMeasures* frames, int count, int band) : band_(band) {
    constexpr int kFirstBand = 2;
    constexpr int kEndBand = 27;
    constexpr float kQuietBand = 1e-5F;
    const auto octaves = [](int from, int to) {
      return log2f(static_cast<float>(BarkBands::first_unit(to)) / static_cast<float>(BarkBands::first_unit(from)));
    };
    weight_ = band >= kFirstBand && band < kEndBand ? octaves(band, band + 1) / octaves(kFirstBand, kEndBand) : 0;

    const float share = 1 / static_cast<float>(count);
    for (int frame = 0; frame < count; ++frame) {
      found_mean_ += share * frames[frame].found[band];
      wanted_mean_ += share * frames[frame].wanted[band];
    }
    found_variance_ = covariance_ = kQuietBand;
    float wanted_variance = kQuietBand;
    for (int frame = 0; frame < count; ++frame) {
      const float found = frames[frame].found[band] - found_mean_;
      const float wanted = frames[frame].wanted[band] - wanted_mean_;
      found_variance_ += share * found * found;
      wanted_variance += share * wanted * wanted;
      covariance_ += share * found * wanted;
    }
    deviations_ = sqrtf(found_variance_ * wanted_variance);
  }

  QUELL_HOST_DEVICE float value() const { return weight_ * (1 - covariance_ / deviations_); }

  /// That of its sum over the frames, by the band's power in one of them.
  QUELL_HOST_DEVICE float gradient(const FrameMeasures& frame) const {
    const float along_found = (frame.found[band_] - found_mean_) * covariance_ / found_variance_;
    return weight_ * (along_found - (frame.wanted[band_] - wanted_mean_)) / (2 * deviations_ * frame.found[band_]);
  }

 private:
  int band_;
  float weight_;
  float found_mean_ = 0, wanted_mean_ = 0;
  float found_variance_, covariance_, deviations_;
};

}  // namespace quell
