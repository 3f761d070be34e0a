#pragma once

#include "trainer/run/checkpoint.h"
#include "trainer/task_sources.h"

namespace quell {

/// Knows a corpus by the names and the content of its files, so that it may move but not
/// change. `config` is resolved, but has the precision that was asked for: what that comes to depends on the device,
/// which may change.
RunIdentity identify_run(TrainConfig config, const LoopOptions& loop, const TaskSources& sources, int threads,
                         Reporter& reporter);

/// Names each setting that differs, with both values. Empty if none does.
std::string describe_changes(const RunIdentity& before, const RunIdentity& now);

}  // namespace quell
