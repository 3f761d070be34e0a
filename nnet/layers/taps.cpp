#include "nnet/layers/layers.h"

namespace quell {

/// A dilated depthwise convolution along time. The dilation doubles from block to block up to 32, and starts again.
Value taps(Value x, const BlockPlace& place) {
  const Value hidden = relu(linear("in", rms_norm("norm", x), 2 * x.cols));
  const Value filtered = relu(convolve("conv", hidden, {.dilation = 1 << place.block % 6, .has_bias = true}));
  return x + linear("out", filtered, x.cols);
}

}  // namespace quell
