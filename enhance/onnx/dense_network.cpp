#include <algorithm>

#include "enhance/onnx/networks.h"
#include "features/bin_formulas.h"
#include "nnet/dense/dense_coding.h"
#include "nnet/graph/onnx_nodes.h"

namespace quell::onnx {
namespace {

Value row_of(const std::vector<float>& values) { return Weights::Array{{1, std::ssize(values)}, values}; }

Value log_powers_of(const Value& spectrum) {
  return reshape(log(max(power_of(spectrum) * kLogPowerScale, kPowerFloor)), {1, -1});
}

/// The spectrum of `lag` calls ago, or zeros.
Value delayed(Builder& builder, const Value& spectrum, int bins, int lag) {
  if (lag == 0) return spectrum;
  const State waiting = builder.state("waiting", {lag * bins, 2});
  const Value all = concat({waiting.value, spectrum}, 0);
  waiting.set_next(slice(all, 0, bins, lag * bins));
  return slice(all, 0, 0, bins);
}

/// As WindowSource::part, for the frame `lag` before the `latest`.
Value window_of(Builder& builder, const DenseConfig& config, const Value& latest, int bins, int lag) {
  const WindowLayout layout = config.layout(bins);
  const int remembered = layout.past + lag;
  const State seen = builder.state("frames_seen", {1, 1});
  seen.set_next(min(seen.value + 1, static_cast<float>(config.noise_frames + 1)));

  std::vector<Value> parts{latest};
  if (remembered > 0) {
    const State context = builder.state("context", {remembered, bins});
    const Value frames = concat({where(seen.value == 0, latest, context.value), latest}, 0);
    context.set_next(slice(frames, 0, 1, remembered));
    parts = {slice(frames, 0, 0, layout.frames())};
  }
  if (layout.has_noise_estimate) {
    const auto count = static_cast<float>(config.noise_frames);
    const State noise = builder.state("noise", {1, bins});
    parts.push_back(noise.value + where(seen.value < count, latest / count, 0));
    noise.set_next(parts.back());
  }
  return reshape(concat(parts, 0), {1, layout.width()});
}

/// As DenseCoding::to_gains.
Value to_gains(const DenseCoding& coding, const Value& noisy, const Value& outputs, int bins) {
  Value gains = slice(outputs, 1, 0, bins);
  if (coding.target == DenseTarget::spectrum) {
    if (!coding.equalisation.empty()) gains = gains * row_of(coding.equalisation);
    const Value estimate = gains / row_of(coding.output.scale) + row_of(coding.output.mean);
    const Value before = log_powers_of(noisy);
    gains = op("Exp", {0.5F * (min(estimate, before + DenseCoding::kLargestRise) - before)});
  } else if (coding.needs_sigmoid) {
    gains = sigmoid(gains);
  }
  if (!coding.post_processes) return gains;
  const Value binary_mask = sigmoid(slice(outputs, 1, bins, bins));
  return where(binary_mask > DenseCoding::kSure, 1, where(binary_mask > DenseCoding::kLikely, sqrt(gains), gains));
}

}  // namespace

Estimate add_dense_network(Builder& builder, const Model& model, const Value& spectrum) {
  const DenseConfig& config = model.config.dense;
  const int bins = model.config.framing().bins();
  const DenseCoding coding = DenseCoding::load_for_enhancing(model.weights, config, bins);
  // Every call gives one frame, so all wait as long as the first does for the noise estimate.
  const int lag = std::max(config.lookahead.value(), config.noise_frames - 1);

  const Value latest = (log_powers_of(spectrum) - row_of(coding.input.mean)) * row_of(coding.input.scale);
  const Value x = add_graph(builder, model.config.graph(), window_of(builder, config, latest, bins, lag));
  const Value noisy = delayed(builder, spectrum, bins, lag);
  return {noisy, reshape(to_gains(coding, noisy, x, bins), {bins, 1}), std::nullopt, lag};
}

}  // namespace quell::onnx
