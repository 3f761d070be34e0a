#include "nnet/model.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "nnet/band/features.h"
#include "nnet/dense_coding.h"

namespace quell {
namespace {

void require_dense_arrays(const ModelConfig& config, const Weights& weights) {
  const int bins = config.framing().bins();
  const DenseShape shape = config.dense.shape(bins);
  for (int layer = 0; layer < shape.layers(); ++layer) {
    weights.get(DenseShape::weight_name(layer), shape.weight_shape(layer));
    weights.get(DenseShape::bias_name(layer), shape.bias_shape(layer));
  }
  DenseCoding::load_for_enhancing(weights, config.dense, bins);
}

}  // namespace

void ModelConfig::declare(Settings& settings, std::optional<NetworkKind> only) {
  settings.section("Model");
  settings.add_choice("network", network, {{"dense", NetworkKind::dense}, {"band", NetworkKind::band}},
                      "the kind of network");
  settings.add("rate", rate, {1000, 192000}, "the model's sample rate in Hz; other audio is resampled");
  if (only != NetworkKind::dense) band.declare(settings);
  if (only == NetworkKind::band) return;
  settings.section("Dense network");
  settings.add("frame", frame, {4, 16384}, "samples in a frame; 32 ms, unless given");
  settings.add("hop", hop, {1, 8192}, "samples from one frame to the next; half a frame, unless given");
  settings.add_choice("window", window, {{"hamming", WindowShape::hamming}, {"sqrt-hann", WindowShape::sqrt_hann}},
                      "the frames' window");
  dense.declare(settings);
}

void ModelConfig::resolve() {
  frame = frame.value_or(Framing::standard(rate).frame);
  hop = hop.value_or(*frame / 2);
  framing().validate();
  dense.resolve();
  if (network == NetworkKind::dense) return;
  window = WindowShape::sqrt_hann;
  band.validate();
  if (framing() != Framing::standard(kBandRate, window)) {
    throw UsageError(
        "the band network trains at {} Hz in frames of its own, so leave out rate, frame and hop; it still enhances at "
        "any rate",
        kBandRate);
  }
}

int ModelConfig::delay() const {
  if (network == NetworkKind::band) return frame.value();
  // The first samples also wait for the noise estimate.
  return std::max(frame.value() + dense.lookahead.value() * hop.value(), dense.noise_frames * hop.value());
}

void Model::validate() const {
  if (config.network == NetworkKind::band) {
    for (const BandArray& array : config.band.arrays()) weights.get(array.name, array.shape);
  } else {
    require_dense_arrays(config, weights);
  }
  for (const auto& [name, array] : weights.arrays()) {
    if (!std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); })) {
      throw Error("the tensor {} has values that are not finite", name);
    }
  }
}

int64_t Model::parameter_count() const {
  int64_t count = 0;
  for (const auto& [name, array] : weights.arrays()) {
    if (!name.starts_with("input.") && !name.starts_with("output.")) count += std::ssize(array.values);
  }
  return count;
}

}  // namespace quell
