#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nnet/buffer.h"
#include "trainer/data/dataset.h"

namespace quell {

struct Validation {
  double loss = 0;  ///< The mean over all examples.
  std::string worst_file;
  double worst_file_loss = 0;
};

/// Measures the loss on held-out data, without dropout.
class Validator {
 public:
  /// One epoch of `dataset` has the examples of each file in turn, and `files` says which those are.
  Validator(TrainingBackend& backend, std::unique_ptr<Dataset> dataset, int batch_size, std::vector<Segment> files,
            std::vector<std::string> names);

  Validation run(Learner& learner);

 private:
  TrainingBackend& backend_;
  std::unique_ptr<Dataset> dataset_;
  std::vector<Segment> files_;
  std::vector<std::string> names_;
  Buffer<int64_t> step_;
  Buffer<Segment> segments_;
  Buffer<float> example_losses_, file_losses_;
};

}  // namespace quell
