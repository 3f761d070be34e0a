#pragma once

#include "io/outputs.h"
#include "trainer/run/train_options.h"

namespace quell {

/// Starts or resumes the run in `options.out`, alone or as one of a launcher's ranks. `given` is what `options`
/// declared. Returns whether the run is complete, and not stopped by its time limit or by `is_asked_to_stop`.
bool train_in_folder(TrainOptions& options, const Settings& given, Outputs& outputs, int threads, Reporter& reporter,
                     bool (*is_asked_to_stop)());

}  // namespace quell
