#include "nnet/layers/layers.h"

namespace quell {

/// A gated feed-forward layer, on each band of each frame by itself.
Value feed_forward(Value x, const BlockPlace& /*place*/) {
  const auto [value, gate] = split<2>(linear("in", rms_norm("norm", x), 4 * x.cols));
  return x + linear("out", value * silu(gate), x.cols);
}

}  // namespace quell
