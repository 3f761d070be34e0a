#include "nnet/dense_coding.h"

#include <algorithm>

#include "features/bin_formulas.h"

namespace quell {
namespace {

void store_normaliser(const Normaliser& normaliser, const std::string& name, Weights& weights) {
  weights.set_vector(name + ".mean", normaliser.mean);
  weights.set_vector(name + ".scale", normaliser.scale);
}

Normaliser load_normaliser(const Weights& weights, const std::string& name, int bins) {
  return {weights.get(name + ".mean", {bins}).values, weights.get(name + ".scale", {bins}).values};
}

}  // namespace

void DenseCoding::to_target(std::span<const float> noisy, std::span<float> clean) const {
  if (target == DenseTarget::spectrum) {
    output.apply(clean);
  } else {
    std::ranges::transform(noisy, clean, clean.begin(), magnitude_mask);
  }
}

void DenseCoding::to_gains(std::span<const float> noisy, std::span<float> estimate) const {
  if (target != DenseTarget::spectrum) return;
  // Far beyond any real bin, but it keeps the gain finite whatever the network says.
  constexpr float kLargestRise = 40;
  output.undo(estimate);
  std::ranges::transform(noisy, estimate, estimate.begin(),
                         [](float from, float to) { return gain_between(from, std::min(to, from + kLargestRise)); });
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

}  // namespace quell
