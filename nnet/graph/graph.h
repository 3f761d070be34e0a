#pragma once

#include "nnet/graph/layer.h"
#include "nnet/weights.h"

namespace quell {

/// A network as layers of operations, one after another. Its parameters, its passes forwards and backwards, a stream's
/// state and its ONNX nodes all follow from this.
class Graph {
 public:
  explicit Graph(int input_cols, int bands = 1) : input_cols_(input_cols), bands_(bands) {}

  void add_layer(std::string kind, std::string name, FunctionRef<Value(Value)> define);

  const std::vector<Layer>& layers() const { return layers_; }
  int bands() const { return bands_; }
  int input_cols() const { return input_cols_; }
  bool is_outer(const Layer& layer) const { return &layer == &layers_.front() || &layer == &layers_.back(); }
  int output_cols() const;

  /// Those of each layer in turn.
  std::vector<ParameterSpec> parameters() const;
  Weights first_weights(uint64_t seed) const;
  int64_t parameter_count() const;
  /// For one frame.
  int64_t multiply_adds() const;
  /// The first layer whose output depends on later frames; null if the network is causal.
  const Layer* first_to_look_ahead() const;
  /// Throws a UsageError that names that layer, if there is one.
  void require_causal() const;

 private:
  int input_cols_, bands_;
  std::vector<Layer> layers_;
};

}  // namespace quell
