#pragma once

#include <memory>

#include "trainer/data/dataset.h"
#include "trainer/dense/dense_targets.h"
#include "trainer/dense/frame_store.h"

namespace quell {

/// A corpus of pairs in a pool, as a dense network's inputs and targets.
class FramePool {
 public:
  /// `plan` is the corpus's.
  FramePool(TaskContext& context, Corpus<FramePair> corpus, ShardPlan plan, const FrameFormat& format,
            DenseTargets targets);

  Pool& pool() { return *pool_; }
  const FrameStore& store() const { return *store_; }
  /// All that this rank holds now.
  std::vector<Window> windows() const;

 private:
  LoadedPart fetch(const Part& part, Reporter& reporter);

  Corpus<FramePair> corpus_;
  DenseTargets targets_;
  std::optional<FrameStore> store_;
  std::optional<Pool> pool_;  // Last, since its loader uses the rest.
};

/// Another shuffle of the pool's windows in each pass. Those that do not fill a last batch are left out.
std::unique_ptr<Dataset> shuffled_dataset(TrainingBackend& backend, std::shared_ptr<FramePool> frames, int batch_size);

/// The same `windows` in every epoch. The first of them fill up the last batch.
std::unique_ptr<Dataset> dataset_in_order(TrainingBackend& backend, std::shared_ptr<const FrameStore> frames,
                                          int batch_size, std::vector<Window> windows);

}  // namespace quell
