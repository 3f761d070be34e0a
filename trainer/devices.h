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

/// What was asked for, or else the quickest that the device has. Warns if it lacks the one that was asked for.
Precision choose_precision(const Device& device, std::optional<Precision> asked, Reporter& reporter);

/// The --device option.
struct DeviceChoice {
  enum class Kind { automatic, cpu, cuda };
  Kind kind = Kind::automatic;
  std::optional<int> index;

  void declare(Settings& settings);
  /// `auto` says why it chose the CPU; `cuda` throws instead. Without an index, the ranks of a machine take its cards
  /// in turn.
  std::unique_ptr<Device> open(Reporter& reporter, int local_rank = 0) const;
};

}  // namespace quell
