#pragma once

#include "nnet/band/features.h"

namespace quell {

/// How much each kind of error in a compressed spectrum counts.
struct LossWeights {
  float magnitude = 0.7F;    ///< The rest of 1 goes to the complex value.
  float removed_speech = 1;  ///< The factor on the error of a magnitude that is too low.
};

/// One bin's loss, and its derivative by the two outputs that make the bin's mask.
struct BinLoss {
  float loss, by_gain, by_turn;
};

/// The mean squared error between the compressed spectra of masked noisy speech and of clean speech, and its
/// derivative. Each clip is scaled to unit clean power first, so that all count alike.
struct SpectrumLoss {
  ClipShape shape;
  LossWeights weights;
  TensorView output;  ///< The network's, in fp32.
  TensorView noisy, clean;
  const float* noisy_powers = nullptr;  ///< Of each frame.
  const float* clean_powers = nullptr;
  TensorView error;               ///< Gets the derivative of the batch's mean loss by `output`.
  float* frame_losses = nullptr;  ///< Gets each frame's mean over its bins.

  /// The factor on a clip's spectra, from the sums of its frames' powers. The noisy power bounds it where a clip has
  /// hardly any speech.
  QUELL_HOST_DEVICE float clip_scale(float noisy_sum, float clean_sum) const {
    return 1 / sqrtf(fmaxf(clean_sum, 0.01F * noisy_sum) / static_cast<float>(shape.frames) + 1e-20F);
  }

  /// Both bins are scaled already.
  QUELL_HOST_DEVICE BinLoss of_bin(const ComplexMask& mask, Bin noisy_bin, Bin clean_bin) const {
    constexpr float kExponent = CompressedBin::kExponent;
    const Bin estimate = noisy_bin * mask.factor();
    const CompressedBin found(estimate);
    const CompressedBin wanted(clean_bin);
    const float excess = found.magnitude() - wanted.magnitude();
    const Bin miss = found.value - wanted.value;
    const float on_excess = weights.magnitude * (excess < 0 ? weights.removed_speech : 1);
    const float on_miss = 1 - weights.magnitude;

    // Half the derivative by the estimate: a part along the estimate, through its power, and one along the miss.
    const auto dot = [](Bin a, Bin b) { return a.real * b.real + a.imag * b.imag; };
    const float along_estimate =
        (on_excess * excess * kExponent * found.magnitude() + on_miss * (kExponent - 1) * dot(miss, found.value)) /
        found.power;
    const Bin slope = estimate * along_estimate + miss * (on_miss * found.factor);
    const float share = 2 / (static_cast<float>(shape.all_frames()) * kBandBins);
    return {on_excess * excess * excess + on_miss * miss.power(), share * dot(slope, estimate) * (1 - mask.gain),
            share * dot(slope, noisy_bin * Bin{0, mask.gain}) * (1 - mask.turn * mask.turn)};
  }

  void require_shapes() const {
    require_shape(output, shape.rows(), kBandOutputs, "a band network's output");
    require_shape(error, shape.rows(), kBandOutputs, "an output error");
    require_shape(noisy, shape.all_frames(), 2 * kBandBins, "a batch of noisy spectra");
    require_shape(clean, shape.all_frames(), 2 * kBandBins, "a batch of clean spectra");
  }
};

}  // namespace quell
