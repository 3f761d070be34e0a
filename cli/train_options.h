#pragma once

#include <filesystem>

#include "trainer/devices.h"
#include "trainer/train_config.h"
#include "trainer/training_loop.h"

namespace quell {

/// All that a training INI file may hold. `quell bench train` takes the same files as `quell train`.
struct TrainOptions {
  std::filesystem::path out, noisy, clean, valid_noisy, valid_clean;
  DeviceChoice device;
  LoopOptions loop;
  TrainConfig config;

  void declare(Settings& settings);
};

}  // namespace quell
