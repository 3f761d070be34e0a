#pragma once

#include "trainer/backward_pass.h"

namespace quell {

/// A graph with parameters that change, and its passes both ways over whole batches.
class GraphInTraining {
 public:
  GraphInTraining(TrainingBackend& backend, Graph graph, const Weights& initial, int clips, int frames,
                  PassOptions options)
      : graph_(std::move(graph)),
        parameters_(backend, initial, graph_.parameters(), options.precision),
        forward_(backend, graph_, parameters_.operands(), clips, frames, for_training(options)),
        backward_(backend, forward_, parameters_),
        output_(backend, forward_.largest().rows(), graph_.output_cols()),
        output_gradient_(backend, forward_.largest().rows(), graph_.output_cols(), options.precision) {}
  GraphInTraining(const GraphInTraining&) = delete;
  GraphInTraining& operator=(const GraphInTraining&) = delete;

  const ParameterSet& parameters() const { return parameters_; }
  const ForwardPass& pass() const { return forward_; }

  /// In fp32.
  TensorView output() const { return output_; }
  /// For the loss to fill; see `BackwardPass::run`.
  TensorView output_gradient() const { return output_gradient_; }

  void forward(TensorView input, const DropoutSeed& dropout = {}) { forward_.run(input, output_, dropout); }
  void backward(GradientSink& sink, TensorView input_gradient = {}) {
    backward_.run(output_gradient_, sink, input_gradient);
  }

 private:
  static PassOptions for_training(PassOptions options) {
    options.is_training = true;
    return options;
  }

  Graph graph_;
  ParameterSet parameters_;
  ForwardPass forward_;
  BackwardPass backward_;
  Tensor output_, output_gradient_;
};

}  // namespace quell
