#pragma once

#include <vector>

#include "base/settings.h"
#include "nnet/dense_network.h"
#include "nnet/train/learner.h"

namespace quell {

struct DropoutRates {
  float input = 0;
  float hidden = 0;

  void declare(Settings& settings);

  /// One dropout for the input of each layer. `step` is the counter on the device.
  std::vector<Dropout> for_layers(int layers, uint64_t seed, const int64_t* step) const;
};

/// Random weights that keep the signal's variance from layer to layer, and biases of zero.
Weights initial_dense_weights(const DenseShape& shape, uint64_t seed);

/// A dense network that learns by mean squared error, or by the weighted losses of its outputs' parts.
class DenseLearner : public Learner {
 public:
  DenseLearner(TrainingBackend& backend, const DenseShape& shape, const Weights& initial, int batch_size,
               Precision precision, std::vector<Dropout> dropouts);

  int batch_size() const override { return target_.view().rows; }
  const ParameterSet& parameters() const override { return parameters_; }
  Batch batch(Mode mode) const override;
  void forward(Mode mode, float* losses) override;
  void backward(GradientSink& sink) override;

  /// What the last `forward` gave.
  TensorView output() const { return activations_.output(); }

 private:
  const Parameter& weights(int layer) const { return parameters_[2 * layer]; }
  const Parameter& bias(int layer) const { return parameters_[2 * layer + 1]; }

  TrainingBackend& backend_;
  std::vector<OutputPart> parts_;
  std::vector<Dropout> dropouts_;
  ParameterSet parameters_;
  std::vector<DenseLayer> layers_;
  DenseActivations activations_;
  Tensor target_;
  std::vector<Tensor> errors_;  ///< The loss's derivative by each layer's output, before its activation.
  std::vector<Tensor> strip_sums_;
};

}  // namespace quell
