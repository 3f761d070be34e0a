#include "enhance/onnx/export.h"

#include "base/error.h"
#include "enhance/enhancer.h"
#include "enhance/onnx/model_writer.h"
#include "enhance/onnx/networks.h"

namespace quell {
namespace {

/// As Enhancer does with samples, so that one bad frame cannot spoil the state for good.
onnx::Value without_outliers(const onnx::Value& spectrum) {
  constexpr float kLargest = 1e15F;
  return where(onnx::op("Abs", {spectrum}) < kLargest, spectrum, 0);
}

onnx::Value apply_gains(const onnx::Estimate& estimate, float dry) {
  const onnx::Value gain = estimate.gain_real * (1 - dry) + dry;
  if (!estimate.gain_imag) return estimate.noisy * gain;
  const onnx::Value times_i = onnx::concat({0 - column(estimate.noisy, 1), column(estimate.noisy, 0)}, 1);
  return estimate.noisy * gain + times_i * (*estimate.gain_imag * (1 - dry));
}

}  // namespace

std::string encode_onnx(const Model& model, int rate, double limit_db) {
  const bool is_band = model.config.network == NetworkKind::band;
  const Framing framing = is_band ? model.config.framing().at_rate(rate) : model.config.framing();
  if (rate != framing.rate) throw UsageError("this model takes audio at {} Hz, not {}", framing.rate, rate);

  onnx::ModelWriter builder(model.weights);
  const onnx::Integers shape{framing.bins(), 2};
  const onnx::Value spectrum = without_outliers(builder.input("spectrum", shape));
  builder.output("enhanced", shape);
  const onnx::Estimate estimate = is_band ? add_band_network(builder, model.config, spectrum, framing.bins())
                                          : add_dense_network(builder, model, spectrum);
  builder.give("enhanced", apply_gains(estimate, dry_gain(limit_db)));

  builder.describe("rate", std::to_string(framing.rate));
  builder.describe("frame", std::to_string(framing.frame));
  builder.describe("hop", std::to_string(framing.hop));
  builder.describe("window", framing.window == WindowShape::hamming ? "hamming" : "sqrt-hann");
  builder.describe("lag", std::to_string(estimate.lag));
  return builder.encode();
}

}  // namespace quell
