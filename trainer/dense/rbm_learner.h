#pragma once

#include <optional>
#include <vector>

#include "nnet/graph/forward_pass.h"
#include "trainer/learner.h"

namespace quell {

/// One layer of a dense network as a restricted Boltzmann machine, which learns by one step of contrastive divergence
/// from what the layers below it make of the batch. The first layer's visible units are Gaussian with unit variance;
/// all other units are binary.
///
/// Its loss is the mean squared error of the reconstruction, which is only for watching. The gradients are those of
/// the data's mean free energy less that of the reconstruction, with the reconstruction held fixed.
class RbmLearner final : public Learner {
 public:
  static constexpr const char* kVisibleBiasName = "visible.bias";

  /// It trains the layer `sampler.layer` of a network with these `sizes`. `initial` has that layer, those below it
  /// and the visible bias.
  RbmLearner(TrainingBackend& backend, const std::vector<int>& sizes, const Weights& initial, int batch_size,
             Precision precision, const UnitSampler& sampler);

  int batch_size() const override { return states_.view().rows; }
  const ParameterSet& parameters() const override { return parameters_; }
  Batch batch(Mode mode) const override;
  void forward(Mode mode, float* losses) override;
  void backward(GradientSink& sink) override;

 private:
  /// Values for the data above those for the reconstruction, so that one product finds their difference.
  struct Phases {
    Phases(Backend& backend, int rows, int cols, Precision precision);

    Tensor both;
    TensorView data, reconstruction;
  };

  /// The layers under it, which do not change.
  struct Below {
    Below(Backend& backend, Graph graph, const Weights& weights, int rows, Precision precision);

    Network network;
    ForwardPass pass;
    Tensor input;
  };

  const Parameter& weights() const { return parameters_[0]; }
  const Parameter& hidden_bias() const { return parameters_[1]; }
  const Parameter& visible_bias() const { return parameters_[2]; }
  void contrast(const Phases& values, const Phases& errors, const Parameter& bias, GradientSink& sink);

  TrainingBackend& backend_;
  UnitSampler sampler_;
  Graph layer_;
  ParameterSet parameters_;
  ForwardPass upwards_;
  std::optional<Below> below_;
  Phases visible_, hidden_, visible_errors_, hidden_errors_;
  Tensor states_;
  Tensor wide_data_, wide_reconstruction_;  ///< In fp32, for the loss.
};

}  // namespace quell
