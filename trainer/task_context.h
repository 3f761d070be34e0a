#pragma once

#include "trainer/data/loader.h"
#include "trainer/ranks/team.h"
#include "trainer/training_backend.h"

namespace quell {

/// Where a task is set up. The task may outlive it, but not what it refers to.
struct TaskContext : Team {
  TaskContext(const Device& device, TrainingBackend& on, int thread_count, Reporter& to, const Team& team = {})
      : Team(team),
        backend(on),
        reporter(to),
        threads(thread_count),
        loader(std::make_shared<Loader>(device, thread_count, to)) {}

  TrainingBackend& backend;
  Reporter& reporter;
  ThreadPool threads;
  std::shared_ptr<Loader> loader;
};

}  // namespace quell
