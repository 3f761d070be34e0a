#pragma once

#include <functional>
#include <memory>

#include "nnet/buffer.h"
#include "trainer/data/dataset.h"
#include "trainer/validator.h"

namespace quell {

/// What learns, and from what, set up on a device. Every kind of network and data comes to the loop in this form.
struct Task {
  Buffer<int64_t> step;  ///< The counter that the dataset, dropout and the schedule all follow.
  std::unique_ptr<Learner> learner;
  std::unique_ptr<Dataset> dataset;
  std::unique_ptr<Validator> validator;  ///< Null without held-out data.
  Weights fixed_weights;                 ///< The parts of the model that are not learnt, such as its normalisation.
  int frames_per_example = 1;
  /// Adds the parts of the model that are measured on the learner as it is now. Empty if there are none.
  std::function<void(Weights&)> add_measured_weights;
};

}  // namespace quell
