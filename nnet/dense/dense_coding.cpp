#include "nnet/dense/dense_coding.h"

#include <algorithm>
#include <functional>

#include "features/bin_formulas.h"

namespace quell {
namespace {

constexpr const char* kAlphaName = "output.alpha";
constexpr const char* kBetaName = "output.beta";

void store_normaliser(const Normaliser& normaliser, const std::string& name, Weights& weights) {
  weights.set_vector(name + ".mean", normaliser.mean);
  weights.set_vector(name + ".scale", normaliser.scale);
}

Normaliser load_normaliser(const Weights& weights, const std::string& name, int bins) {
  return {weights.get(name + ".mean", {bins}).values, weights.get(name + ".scale", {bins}).values};
}

float spectrum_gain(float noisy, float estimate) {
  return gain_between(noisy, std::min(estimate, noisy + DenseCoding::kLargestRise));
}

/// Where speech is sure to dominate, the noisy bin is nearer to it than the estimate is. In between, the square root
/// gives the mean of the two log powers.
float post_processed(float gain, float binary_mask) {
  if (binary_mask > DenseCoding::kSure) return 1;
  return binary_mask > DenseCoding::kLikely ? std::sqrt(gain) : gain;
}

}  // namespace

void VarianceRatios::store(Weights& weights) const {
  weights.set_vector(kAlphaName, alpha);
  weights.set_vector(kBetaName, {&beta, 1});
}

float DenseCoding::target_of(int bin, float noisy, float clean, float noise) const {
  if (target == DenseTarget::spectrum) return (clean - output.mean[bin]) * output.scale[bin];
  return target == DenseTarget::mask ? magnitude_mask(noisy, clean) : ratio_mask(clean, noise);
}

std::span<const float> DenseCoding::to_gains(std::span<const float> noisy, std::span<float> outputs) const {
  const auto sigmoid = [](float value) { return activated(Activation::sigmoid, value); };
  const std::span<float> gains = outputs.first(noisy.size());
  if (target == DenseTarget::spectrum) {
    std::ranges::transform(equalisation, gains, gains.begin(), std::multiplies());
    output.undo(gains);
    std::ranges::transform(noisy, gains, gains.begin(), spectrum_gain);
  } else if (needs_sigmoid) {
    std::ranges::transform(gains, gains.begin(), sigmoid);
  }
  if (post_processes) {
    std::ranges::transform(gains, outputs.subspan(gains.size()), gains.begin(), post_processed, {}, sigmoid);
  }
  return gains;
}

void DenseCoding::store(Weights& weights) const {
  store_normaliser(input, "input", weights);
  if (target == DenseTarget::spectrum) store_normaliser(output, "output", weights);
}

DenseCoding DenseCoding::load(const Weights& weights, DenseTarget target, int bins) {
  DenseCoding coding{target, load_normaliser(weights, "input", bins)};
  if (target == DenseTarget::spectrum) coding.output = load_normaliser(weights, "output", bins);
  return coding;
}

DenseCoding DenseCoding::load_for_enhancing(const Weights& weights, const DenseConfig& config, int bins) {
  DenseCoding coding = load(weights, config.target, bins);
  coding.needs_sigmoid = !config.shape(bins).parts.empty();
  coding.post_processes = config.post_process;
  if (config.equalise == Equalisation::alpha) coding.equalisation = weights.get(kAlphaName, {bins}).values;
  if (config.equalise == Equalisation::beta) coding.equalisation.assign(bins, weights.get(kBetaName, {1}).values[0]);
  return coding;
}

}  // namespace quell
