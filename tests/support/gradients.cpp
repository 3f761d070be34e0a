#include "tests/support/gradients.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "nnet/buffer.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

double dot(const Matrix& a, const Matrix& b) {
  return std::inner_product(a.values().begin(), a.values().end(), b.values().begin(), 0.0);
}

}  // namespace

void expect_gradients_match_finite_differences(TrainingBackend& backend, Learner& learner) {
  // Long enough to stand out from fp32's rounding, and short enough to cross few of a ReLU's kinks.
  constexpr double kStride = 1e-2;
  const Buffer<float> losses(backend, learner.batch_size());
  const auto loss = [&] {
    learner.forward(Learner::Mode::training, losses.data());
    const std::vector<float> each = losses.download(backend);
    return std::accumulate(each.begin(), each.end(), 0.0) / learner.batch_size();
  };
  loss();
  GradientKeeper keeper(backend);
  learner.backward(keeper);
  backend.join();

  for (const Parameter& parameter : learner.parameters()) {
    const Matrix start = download(backend, parameter.master());
    const Matrix gradient = download(backend, parameter.gradient());
    const double size = std::sqrt(dot(gradient, gradient));
    ASSERT_GT(size, 0) << parameter.name();
    for (int trial = 0; trial < 3; ++trial) {
      const Matrix direction = trial == 0 ? gradient : random_matrix(start.rows(), start.cols(), trial);
      const double length = std::sqrt(dot(direction, direction));
      const auto loss_at = [&](double distance) {
        Matrix moved = start;
        for (size_t i = 0; i < moved.values().size(); ++i)
          moved.values()[i] += distance * direction.values()[i] / length;
        upload(backend, moved, parameter.master());
        return loss();
      };
      // For a faint gradient, one difference would be off by the loss's last bit.
      double slope = 0;
      for (const double stride : {0.85 * kStride, kStride, 1.15 * kStride})
        slope += (loss_at(stride) - loss_at(-stride)) / (6 * kStride);
      EXPECT_NEAR(slope, dot(gradient, direction) / length, 0.01 * size) << parameter.name() << ", trial " << trial;
    }
    upload(backend, start, parameter.master());
  }
}

}  // namespace quell
