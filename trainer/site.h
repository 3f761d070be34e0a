#pragma once

#include "nnet/train/training_backend.h"
#include "trainer/pool/loader.h"
#include "trainer/ranks/team.h"

namespace quell {

/// Where a task is set up. The task may outlive it, but not what it refers to.
struct Site : Team {
  Site(const Device& device, TrainingBackend& on, int thread_count, Reporter& to, const Team& team = {})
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
