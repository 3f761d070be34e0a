#pragma once

#include <functional>
#include <future>
#include <memory>

#include "trainer/dataset.h"
#include "trainer/frame_corpus.h"

namespace quell {

/// The windows of an epoch, in the order in which to use them. It is called on another thread.
using WindowOrder = std::function<std::vector<Window>(int64_t epoch)>;

/// Another shuffle of all the windows for each epoch.
WindowOrder shuffled_order(std::vector<Window> windows, uint64_t seed);

/// Batches of windows from a corpus on the device.
class FrameDataset final : public Dataset {
 public:
  /// An epoch takes `steps_per_epoch` batches from the start of its order, which repeats if it is too short.
  FrameDataset(TrainingBackend& backend, std::shared_ptr<const FrameCorpus> corpus, int batch_size,
               int64_t steps_per_epoch, WindowOrder order);

  int64_t steps_per_epoch() const override { return steps_per_epoch_; }
  void prepare(int64_t step) override;
  void fill(const Batch& batch, const int64_t* step) override {
    corpus_->gather(backend_, windows_.span(), step, batch);
  }

 private:
  std::vector<Window> windows_of(int64_t epoch) const;

  TrainingBackend& backend_;
  std::shared_ptr<const FrameCorpus> corpus_;
  int64_t steps_per_epoch_;
  WindowOrder order_;
  Buffer<Window> windows_;
  int64_t epoch_ = -1;
  std::future<std::vector<Window>> next_epoch_;  // Last, since its thread uses the rest.
};

/// The same `windows` in every epoch. The first of them fill up the last batch.
std::unique_ptr<Dataset> dataset_in_order(TrainingBackend& backend, std::shared_ptr<const FrameCorpus> corpus,
                                          int batch_size, std::vector<Window> windows);

/// Another shuffle of all of the corpus's windows in each epoch. Those that do not fill a last batch are left out.
std::unique_ptr<Dataset> shuffled_dataset(TrainingBackend& backend, const std::shared_ptr<const FrameCorpus>& corpus,
                                          int batch_size, uint64_t seed);

}  // namespace quell
