#pragma once

#include <vector>

#include "trainer/parameter.h"
#include "trainer/training_backend.h"

namespace quell {

/// Updates the hidden layers' weights along their orthogonalised momentum.
class Muon {
 public:
  /// `momentum` is flat, like the parameters.
  Muon(TrainingBackend& backend, const ParameterSet& parameters, TensorView momentum);

  /// Takes the rate, the momentum and the weight decay from `rule`, and overwrites the gradients.
  void update(const UpdateRule& rule) const;

 private:
  TrainingBackend& backend_;
  const ParameterSet& parameters_;
  std::vector<OrthogonalStep> steps_;
  std::vector<Tensor> scratch_;
  Tensor last_step_;
};

}  // namespace quell
