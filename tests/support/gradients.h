#pragma once

#include "trainer/learner.h"

namespace quell {

/// Checks each parameter's gradient for the batch that the learner holds against central differences of the loss,
/// along the gradient itself and along random directions. The learner is in fp32.
void expect_gradients_match_finite_differences(TrainingBackend& backend, Learner& learner);

}  // namespace quell
