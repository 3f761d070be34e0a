#include "nnet/model.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "nnet/dense/dense_coding.h"
#include "nnet/dense/dense_graph.h"

namespace quell {

void ModelConfig::declare(Settings& settings, std::optional<NetworkKind> only) {
  settings.section("Model");
  settings.add_choice("network", network, {{"dense", NetworkKind::dense}, {"band", NetworkKind::band}},
                      "the kind of network; dense if feature files or a dense network's keys are given");
  settings.add("rate", rate, {1000, 192000},
               "the model's sample rate in Hz; for a band network that of the speech, up to 48,000, unless given");
  settings.add("frame", frame, {4, 16384}, "samples in a frame, which is a band network's delay; 32 ms, unless given");
  if (only != NetworkKind::dense) band.declare(settings);
  if (only == NetworkKind::band) return;
  settings.section("Dense network");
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
  if (2 * *hop != *frame) throw UsageError("a band network's hop is half of its frame, so leave out hop");
  band.resolve(framing());
}

Graph ModelConfig::graph() const {
  return network == NetworkKind::band ? band.graph(framing()) : dense_graph(dense.shape(framing().bins()));
}

std::optional<int> ModelConfig::delay() const {
  if (graph().first_to_look_ahead() != nullptr) return std::nullopt;
  if (network == NetworkKind::band) return frame;
  // The first samples also wait for the noise estimate.
  return std::max(frame.value() + dense.lookahead.value() * hop.value(), dense.noise_frames * hop.value());
}

void Model::validate() const {
  for (const ParameterSpec& parameter : config.graph().parameters()) weights.get(parameter.name, parameter.shape);
  if (config.network == NetworkKind::dense) {
    DenseCoding::load_for_enhancing(weights, config.dense, config.framing().bins());
  }
  for (const auto& [name, array] : weights.arrays()) {
    if (!std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); })) {
      throw Error("the tensor {} has values that are not finite", name);
    }
  }
}

}  // namespace quell
