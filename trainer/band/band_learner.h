#pragma once

#include "nnet/band/band_front_end.h"
#include "nnet/model.h"
#include "trainer/graph_in_training.h"
#include "trainer/losses/band_loss.h"

namespace quell {

/// A band network that learns by BandLoss. An example is a clip: a row of the batch's input has its noisy samples, and
/// one of the target the clean ones.
class BandLearner : public Learner {
 public:
  struct Setup {
    int clips = 1, samples = 0;
    LossOptions loss;
    PassOptions pass;
    DropoutSeed dropout;  ///< Its first row counts clips.
  };

  BandLearner(TrainingBackend& backend, const ModelConfig& config, const Weights& initial, const Setup& setup);

  int batch_size() const override { return shape_.clips; }
  const ParameterSet& parameters() const override { return network_.parameters(); }
  Batch batch(Mode /*mode*/) const override { return {noisy_, clean_}; }
  std::string describe_fusion() const override;
  void forward(Mode mode, float* losses) override;
  /// Announces nothing: the parameters are many and small, and so are best updated together.
  void backward(GradientSink& sink) override;

  const BandLoss& loss() const { return loss_; }
  const ForwardPass& pass() const { return network_.pass(); }

 private:
  TrainingBackend& backend_;
  ClipShape shape_;
  DropoutSeed dropout_;
  Tensor noisy_, clean_, spectra_;
  DeviceStft stft_;
  BandFrontEnd front_end_;
  GraphInTraining network_;
  BandLoss loss_;
};

}  // namespace quell
