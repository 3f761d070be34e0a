#include "trainer/validator.h"

#include <algorithm>
#include <utility>

namespace quell {

Validator::Validator(TrainingBackend& backend, std::unique_ptr<Dataset> dataset, int batch_size,
                     std::vector<Segment> files, std::vector<std::string> names)
    : backend_(backend),
      dataset_(std::move(dataset)),
      files_(std::move(files)),
      names_(std::move(names)),
      step_(backend, 1),
      segments_(backend, files_),
      example_losses_(backend, dataset_->steps_per_epoch() * batch_size),
      file_losses_(backend, files_.size()) {}

Validation Validator::run(Learner& learner) {
  for (int64_t step = 0; step < dataset_->steps_per_epoch(); ++step) {
    dataset_->prepare(step);
    step_.upload(backend_, {&step, 1});
    dataset_->fill(learner.batch(Learner::Mode::validation), step_.data());
    learner.forward(Learner::Mode::validation, example_losses_.data() + step * learner.batch_size());
  }
  backend_.segment_means(example_losses_.data(), 1, segments_.span(), file_losses_.data());
  const std::vector<float> losses = file_losses_.download(backend_);

  double total = 0;
  double examples = 0;
  for (size_t file = 0; file < files_.size(); ++file) {
    total += losses[file] * static_cast<double>(files_[file].count);
    examples += static_cast<double>(files_[file].count);
  }
  const auto worst = std::ranges::max_element(losses);
  return {total / examples, names_[worst - losses.begin()], *worst};
}

}  // namespace quell
