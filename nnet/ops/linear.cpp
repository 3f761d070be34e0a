#include "nnet/ops/linear.h"

#include <cmath>

#include "nnet/backend.h"
#include "nnet/graph/layer.h"
#include "nnet/graph/onnx_value.h"

namespace quell {

Value linear(const std::string& name, Value x, int outputs, const LinearStart& start) {
  const Initialiser weights = uniform_values(std::sqrt(3 * start.variance / x.cols));
  return x.layer->add(Linear{.outputs = outputs}, {x}, name,
                      {{"weight", {outputs, x.cols}, weights, true}, {"bias", {outputs}, start.bias}}, outputs);
}

void Linear::forward(Backend& backend, const OpCall& call) const {
  backend.dense(call.inputs[0], {call.parameters[0], call.parameters[1], activation}, dropout.seeded(call.dropout),
                call.output);
  if (has_residual)
    backend.forward(Add(), {.shape = call.shape, .inputs = {call.output, call.inputs[1]}, .output = call.output});
}

onnx::Value Linear::to_onnx(const onnx::Call& call) const {
  const onnx::Value sums = onnx::op("Gemm", {call.inputs[0], call.parameters[0], call.parameters[1]}, {{"transB", 1}});
  return has_residual ? sums + call.inputs[1] : onnx::activated(activation, sums);
}

}  // namespace quell
