#include "trainer/cpu/backward_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trainer/cpu/backward_kernels.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace quell::cpu::HWY_NAMESPACE {

void activate_backward_row(float* HWY_RESTRICT error, const float* HWY_RESTRICT output, int cols, Activation activation,
                           Dropout dropout) {
  for (int i = 0; i < cols; ++i) error[i] *= dropout.derivative_after(activation, output[i]);
}

void update_row(const UpdateTarget& target, int row, int col, int cols, const float* HWY_RESTRICT gradient,
                UpdateRule rule) {
  const StepRates now = *rule.rates;
  float* HWY_RESTRICT weights = target.weights.floats(row) + col;
  float* HWY_RESTRICT momentum = target.momentum.floats(row) + col;
  if (rule.kind == OptimiserKind::sgd) {
    for (int i = 0; i < cols; ++i) rule.sgd(now, gradient[i], weights[i], momentum[i]);
  } else {
    float* HWY_RESTRICT square = target.square.floats(row) + col;
    for (int i = 0; i < cols; ++i) rule.adamw(now, gradient[i], weights[i], momentum[i], square[i]);
  }
}

}  // namespace quell::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quell::cpu {

HWY_EXPORT(activate_backward_row);
HWY_EXPORT(update_row);

void activate_backward_row(float* error, const float* output, int cols, Activation activation, Dropout dropout) {
  HWY_DYNAMIC_DISPATCH(activate_backward_row)(error, output, cols, activation, dropout);
}

void update_row(const UpdateTarget& target, int row, int col, int cols, const float* gradient, UpdateRule rule) {
  HWY_DYNAMIC_DISPATCH(update_row)(target, row, col, cols, gradient, rule);
}

}  // namespace quell::cpu
#endif
