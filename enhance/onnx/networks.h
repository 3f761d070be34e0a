#pragma once

#include <optional>

#include "nnet/graph/onnx_value.h"
#include "nnet/model.h"

// Each network for one frame of one channel, as enhance/ runs it. A spectrum has a row of two values for each bin.

namespace quell::onnx {

/// A noisy frame with the complex factor on each of its bins.
struct Estimate {
  Value noisy, gain_real;
  std::optional<Value> gain_imag;
  int lag = 0;  ///< How many frames before the latest it is.
};

Estimate add_band_network(Builder& builder, const ModelConfig& config, const Value& spectrum, int bins);
Estimate add_dense_network(Builder& builder, const Model& model, const Value& spectrum);

}  // namespace quell::onnx
