#include "nnet/layers/layers.h"

namespace quell {

/// Within each frame, every band is gated by a mix of all bands.
Value band_gate(Value x, const BlockPlace& /*place*/) {
  const auto [value, gate] = split<2>(linear("in", rms_norm("norm", x), 2 * x.cols));
  const Value mixed = mix_bands("mix", silu(gate), 1);
  return x + linear("out", value * mixed, x.cols);
}

}  // namespace quell
