#include "trainer/frame_dataset.h"

#include <algorithm>
#include <utility>

namespace quell {

WindowOrder shuffled_order(std::vector<Window> windows, uint64_t seed) {
  return [windows = std::move(windows), seed](int64_t epoch) {
    std::vector<Window> order = windows;
    Random(seed, RandomUse::sample_order, epoch).shuffle(std::span(order));
    return order;
  };
}

FrameDataset::FrameDataset(TrainingBackend& backend, std::shared_ptr<const FrameCorpus> corpus, int batch_size,
                           int64_t steps_per_epoch, WindowOrder order)
    : backend_(backend),
      corpus_(std::move(corpus)),
      steps_per_epoch_(steps_per_epoch),
      order_(std::move(order)),
      windows_(backend, steps_per_epoch * batch_size) {}

void FrameDataset::prepare(int64_t step) {
  const int64_t epoch = step / steps_per_epoch_;
  if (epoch == epoch_) return;
  windows_.upload(backend_, next_epoch_.valid() && epoch == epoch_ + 1 ? next_epoch_.get() : windows_of(epoch));
  epoch_ = epoch;
  // Shuffling millions of windows would leave a GPU idle for a tenth of an epoch.
  next_epoch_ = std::async(std::launch::async, [this, epoch] { return windows_of(epoch + 1); });
}

std::vector<Window> FrameDataset::windows_of(int64_t epoch) const {
  std::vector<Window> windows = order_(epoch);
  const size_t given = windows.size();
  windows.resize(windows_.size());
  for (size_t i = given; i < windows.size(); ++i) windows[i] = windows[i - given];
  return windows;
}

std::unique_ptr<Dataset> dataset_in_order(TrainingBackend& backend, std::shared_ptr<const FrameCorpus> corpus,
                                          int batch_size, std::vector<Window> windows) {
  const int64_t steps = divide_up(std::ssize(windows), batch_size);
  return std::make_unique<FrameDataset>(backend, std::move(corpus), batch_size, steps,
                                        [windows = std::move(windows)](int64_t) { return windows; });
}

std::unique_ptr<Dataset> shuffled_dataset(TrainingBackend& backend, const std::shared_ptr<const FrameCorpus>& corpus,
                                          int batch_size, uint64_t seed) {
  std::vector<Window> windows = corpus->all_windows();
  const int64_t steps = std::max<int64_t>(std::ssize(windows) / batch_size, 1);
  return std::make_unique<FrameDataset>(backend, corpus, batch_size, steps, shuffled_order(std::move(windows), seed));
}

}  // namespace quell
