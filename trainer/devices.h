#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/reporter.h"
#include "base/settings.h"
#include "nnet/device.h"

namespace quell {

std::unique_ptr<Device> open_cpu();

/// Loads the CUDA module, which lies beside the executable. Throws an Error that says why no GPU can be used.
const DeviceModule& cuda_module();

/// The --device option.
struct DeviceChoice {
  enum class Kind { automatic, cpu, cuda };
  Kind kind = Kind::automatic;
  int index = 0;

  void declare(Settings& settings);
  /// `auto` says why it chose the CPU; `cuda` throws instead.
  std::unique_ptr<Device> open(Reporter& reporter) const;
};

}  // namespace quell
