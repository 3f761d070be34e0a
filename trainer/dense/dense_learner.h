#pragma once

#include "base/settings.h"
#include "nnet/dense/dense_graph.h"
#include "trainer/graph_in_training.h"

namespace quell {

struct DropoutRates {
  float input = 0;
  float hidden = 0;
  bool keeps_mean = true;  ///< Whether the values that stay are scaled up.

  void declare(Settings& settings);
};

/// A dense network that learns by mean squared error, or by the weighted losses of its outputs' parts.
class DenseLearner : public Learner {
 public:
  DenseLearner(TrainingBackend& backend, const DenseShape& shape, const Weights& initial, int batch_size,
               Precision precision, const DropoutRates& dropout = {}, const DropoutSeed& seed = {});

  int batch_size() const override { return target_.view().rows; }
  const ParameterSet& parameters() const override { return network_.parameters(); }
  Batch batch(Mode mode) const override;
  void forward(Mode mode, float* losses) override;
  void backward(GradientSink& sink) override { network_.backward(sink); }

  /// What the last `forward` gave.
  TensorView output() const { return network_.output(); }

 private:
  TrainingBackend& backend_;
  DenseShape shape_;
  DropoutSeed seed_;
  Dropout input_dropout_;
  GraphInTraining network_;
  Tensor input_, target_;
};

}  // namespace quell
