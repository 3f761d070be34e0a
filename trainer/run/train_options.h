#pragma once

#include <filesystem>

#include "trainer/devices.h"
#include "trainer/ranks/sums.h"
#include "trainer/run/checkpoint.h"
#include "trainer/task_sources.h"
#include "trainer/train_config.h"
#include "trainer/training_loop.h"

namespace quell {

/// All that a training INI file may hold. `quell bench train` takes the same files as `quell train`.
struct TrainOptions {
  std::filesystem::path out, init;
  TaskSources sources;
  DeviceChoice device;
  SumsChoice sums;
  LoopOptions loop;
  std::optional<double> time_limit_minutes;
  TrainConfig config;

  void declare(Settings& settings);
  /// Takes each setting that the call left out from the run that is to go on.
  void continue_run(const Checkpoint& run);
  /// Follows the parsing of `given`, which `declare` filled: reads the model to start from and completes `config`.
  void resolve(const Settings& given, const Device& on, Reporter& reporter);
  /// `loop`, with what follows from the other options.
  LoopOptions loop_for(int64_t steps_per_epoch) const;

 private:
  Settings* settings_ = nullptr;
};

}  // namespace quell
