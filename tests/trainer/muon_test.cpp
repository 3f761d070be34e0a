#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "trainer/optimisers/optimiser.h"

namespace quell {
namespace {

constexpr float kRate = 0.1F, kMomentum = 0.8F, kDecay = 0.5F;

Reference orthogonalised(Reference x) {
  x /= x.matrix().norm();
  for (int iteration = 0; iteration < 5; ++iteration) {
    const Reference gram = product(x, x.transpose());
    x = 3.4445 * x + product(2.0315 * product(gram, gram) - 4.775 * gram, x);
  }
  return x * 0.2 * std::sqrt(std::max(x.rows(), x.cols()));
}

class MuonSteps : public DeviceTest {
 protected:
  /// Hidden matrices of these shapes, and then one that is not hidden.
  void expect_two_steps_to_match_float64(std::vector<std::pair<int, int>> shapes) {
    shapes.emplace_back(5, 9);
    Weights initial;
    std::vector<ParameterSpec> specs;
    std::vector<Reference> weights, momenta;
    for (const auto& [rows, cols] : shapes) {
      const std::string name = std::to_string(specs.size());
      specs.push_back({name, {rows, cols}, {}, true, specs.size() + 1 < shapes.size()});
      const Matrix matrix(rows, cols, 0.05F);
      initial.set_matrix(name, matrix);
      weights.push_back(reference_of(matrix));
      momenta.emplace_back(Reference::Zero(rows, cols));
    }
    const ParameterSet parameters(backend(), initial, specs, precision());
    Optimiser optimiser(backend(), {{OptimiserKind::muon, kMomentum, 0.99F, kDecay}, {.peak_rate = kRate}}, parameters);
    const Buffer<int64_t> counter(backend(), 1);

    for (int step = 0; step < 2; ++step) {
      optimiser.begin_updates(counter.data());
      for (size_t index = 0; const Parameter& parameter : parameters) {
        const auto [rows, cols] = shapes[index];
        // AdamW moves a weight by its rate for as long as the gradient stays the same.
        const Matrix drawn = random_matrix(rows, cols, parameter.is_hidden() ? 2 * index + step : 0);
        upload(backend(), drawn, parameter.gradient());
        optimiser.take(parameter);
        const Reference gradient = reference_of(drawn);
        momenta[index] = kMomentum * momenta[index] + gradient;
        weights[index] *= 1 - kRate * kDecay;
        weights[index] -= kRate * (parameter.is_hidden() ? orthogonalised(gradient + kMomentum * momenta[index])
                                                         : Reference(gradient.sign()));
        ++index;
      }
      optimiser.finish_updates();
    }
    for (size_t index = 0; const Parameter& parameter : parameters) {
      // The iteration magnifies rounding.
      EXPECT_TRUE(matches(backend(), parameter.master(), weights[index], 10 * tolerance())) << index;
      EXPECT_TRUE(matches(backend(), parameter.operand(), reference_of(backend(), parameter.master()), tolerance()));
      ++index;
    }
  }
};
QUELL_TEST_EVERYWHERE(MuonSteps);

TEST_P(MuonSteps, MatchFloat64AtAwkwardSizes) {
  expect_two_steps_to_match_float64({{1, 7}, {129, 257}, {257, 129}, {3, 2049}, {600, 500}});
}

// A GPU takes these in batches, and in more than one launch.
TEST_P(MuonSteps, MatchFloat64ForManySmallMatrices) {
  std::vector<std::pair<int, int>> shapes = {{128, 64}, {64, 128}, {64, 64}, {4, 2048}};
  shapes.resize(70, {32, 12});
  expect_two_steps_to_match_float64(shapes);
}

}  // namespace
}  // namespace quell
