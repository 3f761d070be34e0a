// The primitives for a dense network's extra outputs and for its pre-training.

#include <algorithm>
#include <numeric>

#include "trainer/cpu/cpu_training_backend.h"

namespace quell {
namespace {

float log_sum_of_exponentials(std::span<const float> values) {
  const float largest = std::ranges::max(values);
  const auto add = [largest](float sum, float value) { return sum + std::exp(value - largest); };
  return largest + std::log(std::accumulate(values.begin(), values.end(), 0.0F, add));
}

}  // namespace

void CpuTrainingBackend::part_loss(const PartLoss& loss) {
  loss.require_shapes();
  const OutputPart& part = loss.part;
  for_each_row(loss.output, [&](int row) {
    const std::span<const float> outputs(loss.output.floats(row) + part.first, part.count);
    const float log_sum = part.kind == OutputPart::Kind::classes ? log_sum_of_exponentials(outputs) : 0;
    float sum = 0;
    for (int col = part.first; col < part.first + part.count; ++col) {
      const PartLoss::Term term = loss.term(row, col, log_sum);
      sum += term.loss;
      loss.error.floats(row)[col] = term.derivative;
    }
    loss.record(row, sum);
  });
}

void CpuTrainingBackend::sample_units(TensorView probabilities, const UnitSampler& sampler, TensorView states) {
  require_shape(states, probabilities.rows, probabilities.cols, "a layer's states");
  for_each_row(states, [&](int row) {
    for (int col = 0; col < states.cols; col += UnitSampler::kGroup) {
      UnitSampler::sample(philox(sampler.counter(row, col), sampler.seed), probabilities.floats(row) + col,
                          states.floats(row) + col);
    }
  });
}

void CpuTrainingBackend::add_scaled(TensorView from, float factor, TensorView to, float kept) {
  require_shape(to, from.rows, from.cols, "a scaled sum");
  for_each_row(to, [&](int row) {
    std::transform(from.floats(row), from.floats(row) + from.cols, to.floats(row), to.floats(row),
                   [=](float value, float old) { return factor * value + (kept == 0 ? 0 : kept * old); });
  });
}

}  // namespace quell
