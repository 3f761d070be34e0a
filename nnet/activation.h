#pragma once

#include <cmath>

#include "base/host_device.h"

namespace quell {

enum class Activation { linear, relu, sigmoid };

/// A NaN stays one, so that a diverged network shows in its loss.
QUELL_HOST_DEVICE inline float activated(Activation activation, float x) {
  if (activation == Activation::sigmoid) return 1.0F / (1.0F + expf(-x));
  return activation == Activation::relu && x < 0 ? 0.0F : x;
}

/// The activation's derivative where its value is `y`.
QUELL_HOST_DEVICE inline float activation_derivative(Activation activation, float y) {
  if (activation == Activation::sigmoid) return y * (1.0F - y);
  return activation == Activation::relu && y <= 0 ? 0.0F : 1.0F;
}

}  // namespace quell
