#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "features/band_formulas.h"

namespace quell {

/// exp(-2 pi i k / count) for each k below `count`, which a GPU's transforms of that size read.
inline std::vector<Bin> roots_of_unity(int count) {
  using std::numbers::pi;
  std::vector<Bin> roots(count);
  for (int k = 0; k < count; ++k) {
    roots[k] = {static_cast<float>(std::cos(2 * pi * k / count)), static_cast<float>(-std::sin(2 * pi * k / count))};
  }
  return roots;
}

}  // namespace quell
