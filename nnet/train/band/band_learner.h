#pragma once

#include "nnet/band/band_network.h"
#include "nnet/train/band/band_loss.h"
#include "nnet/train/learner.h"

namespace quell {

/// Small random weights, with biases of zero and gains of one.
Weights initial_band_weights(const BandConfig& config, uint64_t seed);

/// A band network that learns by BandLoss. An example is a clip: the batch's input has the noisy spectrum of each
/// frame, and its target the clean one.
class BandLearner : public Learner {
 public:
  BandLearner(TrainingBackend& backend, const BandConfig& config, const Weights& initial, ClipShape shape,
              Precision precision, const LossOptions& loss = {});

  int batch_size() const override { return shape_.clips; }
  const ParameterSet& parameters() const override { return parameters_; }
  Batch batch(Mode /*mode*/) const override { return {noisy_, clean_}; }
  void forward(Mode mode, float* losses) override;
  /// Announces nothing: the parameters are many and small, and so are best updated together.
  void backward(GradientSink& sink) override;

 private:
  TrainingBackend& backend_;
  ClipShape shape_;
  ParameterSet parameters_;
  BandLayers layers_, gradients_;
  BandActivations activations_;
  Tensor noisy_, clean_;
  BandLoss loss_;
  Tensor output_error_;
  Tensor errors_[2];  ///< By a half's output and by its input, in turn.
};

}  // namespace quell
