#include "nnet/buffer.h"
#include "nnet/ops/operations.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

constexpr std::pair<int, int> kShapes[] = {{1, 1}, {129, 257}, {257, 129}, {3, 2049}, {2049, 5}};
constexpr Activation kActivations[] = {Activation::linear, Activation::relu, Activation::sigmoid};

struct LayerSize {
  int rows, inputs, outputs;
};
// Between them: lone values, ragged tiles, sums that several blocks share, and blocks that take several tiles.
constexpr LayerSize kLayers[] = {{1, 1, 1},         {1, 2049, 129},    {129, 257, 2049},
                                 {2049, 129, 1},    {257, 2049, 257},  {128, 512, 256},
                                 {1025, 130, 2500}, {2177, 770, 1100}, {2817, 770, 2049}};
constexpr int kSmallLayers = 6;

/// A parameter and its optimiser's moments, all away from zero.
struct Updated {
  Updated(Backend& backend, int rows, int cols, Precision precision)
      : weights(random_tensor(backend, rows, cols, Precision::fp32, 11)),
        momentum(random_tensor(backend, rows, cols, Precision::fp32, 12)),
        square(backend, Matrix(rows, cols, 0.5F)),
        rounded(precision == Precision::fp32 ? Tensor() : poisoned_tensor(backend, rows, cols, precision)) {}

  UpdateTarget target() const { return {weights, rounded, momentum, square}; }

  Tensor weights, momentum, square, rounded;
};

class Backward : public DeviceTest {
 protected:
  Tensor random(int rows, int cols, uint64_t seed, double deviation = 1) {
    return random_tensor(backend(), rows, cols, precision(), seed, deviation);
  }
  Tensor poisoned(int rows, int cols) { return poisoned_tensor(backend(), rows, cols, precision()); }
  Reference exact(TensorView tensor) { return reference_of(backend(), tensor); }

  /// At rate 0.1, as at the third step.
  UpdateRule rule(OptimiserKind kind) {
    const int64_t third = 2;
    step_ = Buffer<int64_t>(backend(), {&third, 1});
    rates_ = Buffer<StepRates>(backend(), 1);
    const UpdateRule result{kind, 0.9F, 0.99F, 0.01F, rates_.data()};
    backend().advance({.peak_rate = 0.1F}, result, rates_.data(), step_.data());
    EXPECT_EQ(step_.download(backend()).front(), 3);
    return result;
  }

  Dropout dropout() {
    step_ = Buffer<int64_t>(backend(), 1);
    return Dropout::of(0.25F, 1).seeded({5, step_.data()});
  }

 private:
  Buffer<int64_t> step_;
  Buffer<StepRates> rates_;
};
QUELL_TEST_EVERYWHERE(Backward);

TEST_P(Backward, TheThreeProductsMatchFloat64) {
  for (const auto& [rows, inputs, outputs] : std::span(kLayers).first(kSmallLayers)) {
    const Tensor input = random(rows, inputs, 1);
    const Tensor weights = random(outputs, inputs, 2);
    const Tensor error = random(rows, outputs, 3);
    const Tensor output = poisoned(rows, outputs);
    const Tensor input_error = poisoned(rows, inputs);
    const Tensor gradient = poisoned_tensor(backend(), outputs, inputs, Precision::fp32);
    backend().multiply_nt(input, weights, output);
    backend().multiply_nn(error, weights, input_error);
    backend().multiply_tn(error, input, gradient);
    EXPECT_TRUE(matches(backend(), output, product(exact(input), exact(weights).transpose()), tolerance()));
    EXPECT_TRUE(matches(backend(), input_error, product(exact(error), exact(weights)), tolerance()));
    EXPECT_TRUE(matches(backend(), gradient, product(exact(error).transpose(), exact(input)), 2e-5));
  }
}

TEST_P(Backward, SquaredErrorMatchesFloat64) {
  for (const auto& [rows, cols] : kShapes) {
    const Tensor output = random_tensor(backend(), rows, cols, Precision::fp32, 1);
    const Tensor target = random_tensor(backend(), rows, cols, Precision::fp32, 2);
    const Tensor error = poisoned(rows, cols);
    const Buffer<float> losses(backend(), rows);
    const Buffer<double> total(backend(), 1);
    backend().squared_error({output, target, Activation::sigmoid, error, losses.data()});
    for (int twice = 0; twice < 2; ++twice) backend().add_mean(losses.span(), total.data());

    const Reference y = exact(output);
    const Reference difference = y - exact(target);
    EXPECT_TRUE(matches(backend(), error, 2 * difference * y * (1 - y) / (rows * cols), tolerance()));
    const Eigen::ArrayXf row_means = difference.square().rowwise().mean().cast<float>();
    EXPECT_LT(max_difference(losses.download(backend()), {row_means.data(), static_cast<size_t>(rows)}), 1e-5);
    EXPECT_NEAR(total.download(backend()).front(), 2 * difference.square().mean(), 1e-5);
  }
}

TEST_P(Backward, ActivationsAndDropoutPassBackTheirSlopes) {
  for (const auto& [rows, cols] : kShapes) {
    for (const Activation activation : kActivations) {
      const Dropout drop = dropout();
      const Tensor x = random(rows, cols, 1);
      const Reference before = exact(x);
      backend().activate(x, Tensor(backend(), 1, cols), activation, drop);
      const Reference y = reference_activation(activation, before);
      const Reference slope = activation == Activation::sigmoid ? Reference(y * (1 - y)) : Reference::Ones(rows, cols);
      const Tensor error = random(rows, cols, 2);
      const Reference expected = exact(error) * slope * (exact(x) != 0).cast<double>() / 0.75;
      backend().activate_backward(error, {x, activation, drop});
      EXPECT_TRUE(matches(backend(), error, expected, 3 * tolerance()));
    }
  }
}

TEST_P(Backward, ColumnSumsMatchFloat64) {
  for (const auto& [rows, cols] : kShapes) {
    const Tensor x = random(rows, cols, 1);
    const Tensor sums = poisoned_tensor(backend(), 1, cols, Precision::fp32);
    backend().column_sums(x, sums);
    EXPECT_TRUE(matches(backend(), sums, exact(x).colwise().sum(), 1e-5));
  }
}

TEST_P(Backward, MomentumUpdateMatchesFloat64) {
  for (const auto& [rows, cols] : kShapes) {
    const Updated state(backend(), rows, cols, precision());
    const Tensor gradient = random_tensor(backend(), rows, cols, Precision::fp32, 1);
    const Reference velocity = 0.9 * exact(state.momentum) - 0.1 * (exact(gradient) + 0.01 * exact(state.weights));
    const Reference weights = exact(state.weights) + velocity;
    backend().update(state.target(), gradient, rule(OptimiserKind::sgd));
    EXPECT_TRUE(matches(backend(), state.momentum, velocity, 1e-6));
    EXPECT_TRUE(matches(backend(), state.weights, weights, 1e-6));
    if (precision() == Precision::bf16) {
      EXPECT_TRUE(matches(backend(), state.rounded, weights, tolerance()));
    }
  }
}

TEST_P(Backward, AdamWUpdateMatchesFloat64) {
  for (const auto& [rows, cols] : kShapes) {
    const Updated state(backend(), rows, cols, precision());
    const Tensor gradient = random_tensor(backend(), rows, cols, Precision::fp32, 1);
    const Reference mean = 0.9 * exact(state.momentum) + 0.1 * exact(gradient);
    const Reference square = 0.99 * exact(state.square) + 0.01 * exact(gradient).square();
    const Reference direction = mean / (1 - std::pow(0.9, 3)) / ((square / (1 - std::pow(0.99, 3))).sqrt() + 1e-8);
    const Reference weights = exact(state.weights) * (1 - 0.1 * 0.01) - 0.1 * direction;
    backend().update(state.target(), gradient, rule(OptimiserKind::adamw));
    EXPECT_TRUE(matches(backend(), state.momentum, mean, 1e-6));
    EXPECT_TRUE(matches(backend(), state.square, square, 1e-6));
    EXPECT_TRUE(matches(backend(), state.weights, weights, 2e-6));
  }
}

// A qualified call reaches the definition by primitives, past whatever the back end has put in its place.
using Fused = Backward;
QUELL_TEST_EVERYWHERE(Fused);

TEST_P(Fused, AResidualIsAddedToTheProduct) {
  for (const auto& [rows, inputs, outputs] : {LayerSize{3, 24, 24}, {9001, 80, 80}, {7000, 40, 264}}) {
    const Tensor input = random(rows, inputs, 1);
    const Tensor weights = random(outputs, inputs, 2, 1 / std::sqrt(inputs));
    const Tensor bias = random_tensor(backend(), 1, outputs, Precision::fp32, 3);
    const Tensor residual = random(rows, outputs, 4);
    const Tensor output = poisoned(rows, outputs);
    backend().forward(
        Linear{.outputs = outputs, .has_residual = true},
        {.shape = {1, rows, 1}, .inputs = {input, residual}, .parameters = {weights, bias}, .output = output});
    const Reference sums = product(exact(input), exact(weights).transpose()).rowwise() + exact(bias).row(0);
    EXPECT_TRUE(matches(backend(), output, sums + exact(residual), 2 * tolerance()));
  }
}

TEST_P(Fused, LayersMatchThePrimitivesBothWays) {
  for (int trial = 0; const auto& [rows, inputs, outputs] : kLayers) {
    const Activation activation = kActivations[trial++ % 3];
    const Dropout drop = dropout();
    const Tensor input = random(rows, inputs, 1);
    const Tensor weights = random(outputs, inputs, 2, 1 / std::sqrt(inputs));
    const Tensor bias = random_tensor(backend(), 1, outputs, Precision::fp32, 3);
    const Tensor fused = poisoned(rows, outputs);
    const Tensor plain = poisoned(rows, outputs);
    backend().dense(input, {weights, bias, activation}, drop, fused);
    backend().Backend::dense(input, {weights, bias, activation}, drop, plain);
    EXPECT_TRUE(matches(backend(), fused, exact(plain), 2 * tolerance()));

    const Tensor weights_above = random(inputs, outputs, 4);
    const Tensor fused_error = poisoned(rows, outputs);
    const Tensor plain_error = poisoned(rows, outputs);
    const Tensor strips =
        poisoned_tensor(backend(), divide_up(rows, TrainingBackend::kStripRows), outputs, Precision::fp32);
    const Tensor sums(backend(), 1, outputs);
    backend().column_sums(
        backend().dense_backward(input, weights_above, {plain, activation, drop}, fused_error, strips), sums);
    backend().TrainingBackend::dense_backward(input, weights_above, {plain, activation, drop}, plain_error, strips);
    EXPECT_TRUE(matches(backend(), fused_error, exact(plain_error), 2 * tolerance()));
    EXPECT_TRUE(matches(backend(), sums, exact(plain_error).colwise().sum(), 4 * tolerance()));
  }
}

TEST_P(Fused, UpdatesMatchThePrimitives) {
  for (const auto& [rows, inputs, outputs] : kLayers) {
    const Tensor input = random(rows, inputs, 1);
    const Tensor error = random(rows, outputs, 2, 1 / std::sqrt(rows));
    const Tensor scratch(backend(), outputs, inputs);
    for (const OptimiserKind kind : {OptimiserKind::sgd, OptimiserKind::adamw}) {
      const Updated fused(backend(), outputs, inputs, precision());
      const Updated plain(backend(), outputs, inputs, precision());
      const UpdateRule update = rule(kind);
      backend().update_by_product(fused.target(), error, input, scratch, update);
      backend().TrainingBackend::update_by_product(plain.target(), error, input, scratch, update);
      EXPECT_TRUE(matches(backend(), fused.weights, exact(plain.weights), 1e-5));
      EXPECT_TRUE(matches(backend(), fused.momentum, exact(plain.momentum), 1e-5));
      EXPECT_TRUE(matches(backend(), fused.square, exact(plain.square), 1e-5));
      if (precision() == Precision::bf16) {
        EXPECT_TRUE(matches(backend(), fused.rounded, exact(plain.weights), tolerance()));
      }
    }
  }
}

TEST(Schedule, WarmsUpHoldsDecaysAndCoolsDown) {
  const Schedule published{.peak_rate = 0.1F, .steps_per_epoch = 100, .hold_epochs = 10, .decay = 0.9F};
  EXPECT_FLOAT_EQ(published.rate_at(999), 0.1F);
  EXPECT_FLOAT_EQ(published.rate_at(1000), 0.09F);
  EXPECT_FLOAT_EQ(published.rate_at(1100), 0.081F);

  const Schedule trapezium{.peak_rate = 1, .warmup_steps = 10, .total_steps = 100, .cooldown = 0.5F};
  EXPECT_FLOAT_EQ(trapezium.rate_at(0), 0.1F);
  EXPECT_FLOAT_EQ(trapezium.rate_at(50), 1);
  EXPECT_FLOAT_EQ(trapezium.rate_at(75), 0.5F);
  EXPECT_FLOAT_EQ(trapezium.rate_at(99), 0.02F);
}

}  // namespace
}  // namespace quell
