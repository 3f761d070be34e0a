#pragma once

#include "nnet/graph/graph.h"
#include "nnet/graph/onnx_value.h"

namespace quell::onnx {

/// Runs a graph on one frame, which has a row for each band. Throws a UsageError if it looks ahead.
Value add_graph(Builder& builder, const Graph& graph, Value input);

}  // namespace quell::onnx
