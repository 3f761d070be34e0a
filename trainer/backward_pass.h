#pragma once

#include "nnet/graph/forward_pass.h"
#include "trainer/learner.h"

namespace quell {

/// Finds the gradients of a graph's parameters, from what a ForwardPass for training has left.
class BackwardPass {
 public:
  /// `parameters` are in the graph's order. All of the arguments must outlive it.
  BackwardPass(TrainingBackend& backend, const ForwardPass& forward, const ParameterSet& parameters);

  /// `output` is the loss's gradient by the network's output or, if its last operation is a product with an
  /// activation, by the values before that. `input` gets the gradient by the network's input, unless it has no data.
  /// The sink may be told aside.
  void run(TensorView output, GradientSink& sink, TensorView input = {});

 private:
  /// The gradient by one value.
  struct Flow {
    TensorView own;   ///< Its memory.
    TensorView held;  ///< The sum so far, which may be another value's gradient. Without data at first.
    /// For the result of a product: has the column sums of the gradient before the activation, once `own` holds that.
    TensorView bias_terms;
    TensorView spare, strip_sums;  ///< Scratch, for a value that a product takes.
  };

  struct Step {
    const ForwardPass::Stage& stage;
    int first_parameter = 0;
    std::vector<TensorView> gradients;  ///< Of its parameters.
    std::vector<Flow> flows;
  };

  /// The product that gives a value, and the step that it belongs to.
  struct Producer {
    const Step* step = nullptr;
    const Node* node = nullptr;
  };

  void place_gradients(size_t index);
  Producer merged_producer(size_t index, int value) const;
  void run_layer(size_t index, GradientSink& sink);
  void run_product(size_t index, const Node& node, GradientSink& sink);
  void run_operation(Step& step, const Node& node, GradientSink& sink);
  void add_to(Flow& flow, TensorView gradient);
  void bring_home(Flow& flow);

  TrainingBackend& backend_;
  const ForwardPass& forward_;
  const ParameterSet& parameters_;
  std::vector<Step> steps_;
  std::vector<Tensor> tensors_;
  ScratchPool insides_;
};

}  // namespace quell
