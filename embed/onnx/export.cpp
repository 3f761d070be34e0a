#include "embed/onnx/export.h"

#include "base/error.h"
#include "embed/onnx/networks.h"
#include "enhance/enhancer.h"

namespace quell {
namespace {

using graph::Value;

/// As Enhancer does with samples, so that one bad frame cannot spoil the state for good.
Value without_outliers(const Value& spectrum) {
  constexpr float kLargest = 1e15F;
  return where(graph::op("Abs", {spectrum}) < kLargest, spectrum, 0);
}

Value apply_gains(const graph::Estimate& estimate, float kept) {
  const Value gain = estimate.gain_real * (1 - kept) + kept;
  if (!estimate.gain_imag) return estimate.noisy * gain;
  const Value times_i = graph::concat({0 - column(estimate.noisy, 1), column(estimate.noisy, 0)}, 1);
  return estimate.noisy * gain + times_i * (*estimate.gain_imag * (1 - kept));
}

}  // namespace

std::string encode_onnx(const Model& model, int rate, double limit_db) {
  const bool is_band = model.config.network == NetworkKind::band;
  const Framing framing = is_band ? Framing::standard(rate, model.config.window) : model.config.framing();
  if (rate != framing.rate) throw UsageError("this model takes audio at {} Hz, not {}", framing.rate, rate);

  graph::Builder builder(model.weights);
  const graph::Integers shape{framing.bins(), 2};
  const Value spectrum = without_outliers(builder.input("spectrum", shape));
  builder.output("enhanced", shape);
  const graph::Estimate estimate = is_band ? add_band_network(builder, model.config.band, spectrum, framing.bins())
                                           : add_dense_network(builder, model, spectrum);
  builder.give("enhanced", apply_gains(estimate, share_kept(limit_db)));

  builder.describe("rate", std::to_string(framing.rate));
  builder.describe("frame", std::to_string(framing.frame));
  builder.describe("hop", std::to_string(framing.hop));
  builder.describe("window", framing.window == WindowShape::hamming ? "hamming" : "sqrt-hann");
  builder.describe("lag", std::to_string(estimate.lag));
  return builder.encode();
}

}  // namespace quell
