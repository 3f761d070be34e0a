#pragma once

#include <optional>
#include <span>

namespace quell {

struct Estimate {
  double mean = 0;
  /// Half the width of the mean's 95% interval, by Student's t; one value has none.
  std::optional<double> margin;
};

/// The mean of no values is NaN.
Estimate estimate_mean(std::span<const double> values);

}  // namespace quell
