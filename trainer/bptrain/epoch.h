#pragma once

#include "base/reporter.h"
#include "trainer/bptrain/arguments.h"
#include "trainer/bptrain/wts_file.h"
#include "trainer/ranks/team.h"

namespace quell {

struct BptrainEpoch {
  DenseWeights network;  ///< As BPtrain saves them: not scaled for dropout.
  int64_t training_samples = 0;
  int64_t cv_samples = 0;
  double cv_error = 0;  ///< Summed over the outputs, and averaged over the samples.
};

/// Trains for one epoch as BPtrain does; the leader then cross-validates. `arguments` are valid.
BptrainEpoch run_bptrain_epoch(const BptrainArguments& arguments, TrainingBackend& backend, const Team& team,
                               Precision precision, int threads, Reporter& reporter);

}  // namespace quell
