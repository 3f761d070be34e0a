#pragma once

#include <memory>

#include "base/thread_pool.h"
#include "features/normaliser.h"
#include "io/archives/pfile.h"
#include "trainer/bptrain/arguments.h"
#include "trainer/dense/frame_store.h"

namespace quell {

/// BPtrain's inputs and targets.
class PfilePair {
 public:
  /// Reads no frames yet, but throws an Error unless the files agree with each other and with the arguments.
  explicit PfilePair(const BptrainArguments& arguments);

  /// Reads and normalises a run of sentences in parallel, straight into the device's memory.
  std::shared_ptr<const FixedFrames> load(Backend& backend, Segment sentences, ThreadPool& pool) const;

 private:
  WindowLayout layout_;
  Normaliser normaliser_;
  PfileIndex inputs_, targets_;
};

}  // namespace quell
