#include "trainer/training_backend.h"

namespace quell {

void TrainingBackend::orthogonalise(std::span<const OrthogonalStep> steps, float momentum) {
  for (const OrthogonalStep& step : steps) {
    add_scaled(step.gradient, 1, step.momentum, momentum);
    add_scaled(step.momentum, momentum, step.gradient, 1);
    clip_norm(step.gradient, OrthogonalStep::kLeastNorm);
    const TensorView x = step.direction;
    add_scaled(step.gradient, 1 / OrthogonalStep::kLeastNorm, x, 0);

    const bool is_tall = x.rows >= x.cols;
    for (int iteration = 0; iteration < OrthogonalStep::kIterations; ++iteration) {
      is_tall ? multiply_tn(x, x, step.gram) : multiply_nt(x, x, step.gram);
      multiply_nn(step.gram, step.gram, step.polynomial);
      add_scaled(step.gram, OrthogonalStep::kB, step.polynomial, OrthogonalStep::kC);
      is_tall ? multiply_nn(x, step.polynomial, step.correction) : multiply_nn(step.polynomial, x, step.correction);
      add_scaled(step.correction, 1, x, OrthogonalStep::kA);
    }
    add_scaled(x, step.final_scale(), step.gradient, 0);
  }
}

}  // namespace quell
