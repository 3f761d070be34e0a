#pragma once

#include "trainer/data/pair_samples.h"
#include "trainer/task.h"
#include "trainer/task_sources.h"

namespace quell {

struct LoadedTask {
  Task task;
  /// Some minutes of its validation data as audio; none if that is features, or comes through a pipe.
  std::vector<PairSamples> recordings;
};

/// Sets up the configuration's network to learn from the files, holding some out if there is no other validation data.
/// Only the leader validates. Fills in `config.pool.planned_steps`, unless the run has that already.
LoadedTask load_task(TaskContext& context, const TaskSources& sources, TrainConfig& config);

}  // namespace quell
