// The operations behind a dense network's extra outputs and its pre-training.

#include "nnet/buffer.h"
#include "tests/support/device_test.h"
#include "tests/support/gradients.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "trainer/dense/dense_learner.h"
#include "trainer/dense/rbm_learner.h"
#include "trainer/devices.h"

namespace quell {
namespace {

using Kind = OutputPart::Kind;

Reference sigmoid(const Reference& x) { return reference_activation(Activation::sigmoid, x); }

Reference plus_row(const Reference& x, const Reference& row) { return x.rowwise() + row.row(0); }

/// Random targets whose last column is a class.
Matrix labelled_targets(int rows, int cols, int classes) {
  Matrix targets = random_matrix(rows, cols, 4);
  for (int row = 0; row < rows; ++row) targets(row, cols - 1) = static_cast<float>(row * 5 % classes);
  return targets;
}

using DensePrimitives = DeviceTest;
QUELL_TEST_EVERYWHERE(DensePrimitives);

TEST_P(DensePrimitives, PartLossesMatchFloat64) {
  constexpr int kRows = 13;
  Matrix values = random_matrix(kRows, 177, 1, 2);
  values(3, 120) = 200;  // Its exponential is beyond fp32.
  const Tensor output(backend(), values);
  const Tensor target(backend(), labelled_targets(kRows, 103, 75));
  const Tensor error = poisoned_tensor(backend(), kRows, 177, precision());
  const Buffer<float> losses(backend(), std::vector<float>(kRows, NAN));
  for (const OutputPart part :
       {OutputPart{Kind::values, 0, 37, 0.5F}, {Kind::shares, 37, 65, 2}, {Kind::classes, 102, 75, 3}})
    backend().part_loss({part, output, target, error, losses.data()});

  const Reference y = reference_of(values);
  const Reference t = reference_of(backend(), target);
  const Reference off = y.leftCols(37) - t.leftCols(37);
  const Reference share = sigmoid(y.middleCols(37, 65));
  const Reference share_off = share - t.middleCols(37, 65);
  const Reference softmax = y.rightCols(75).exp().colwise() / y.rightCols(75).exp().rowwise().sum();
  Reference expected(kRows, 177);
  expected << off, 4 * share_off * share * (1 - share), 3 * softmax;
  const std::vector<float> actual = losses.download(backend());
  for (int row = 0; row < kRows; ++row) {
    const auto label = static_cast<int>(t(row, 102));
    expected(row, 102 + label) -= 3;
    const double loss =
        0.5 * off.row(row).square().sum() + 2 * share_off.row(row).square().sum() - 3 * std::log(softmax(row, label));
    EXPECT_NEAR(actual[row], loss, 1e-5 * loss);
  }
  EXPECT_TRUE(matches(backend(), error, expected / kRows, tolerance()));
}

TEST_P(DensePrimitives, UnitsAreOnWithTheirProbabilityAndAsOnTheCpu) {
  Matrix values(1001, 1029);
  for (int row = 0; row < values.rows(); ++row) {
    for (int col = 0; col < values.cols(); ++col) values(row, col) = static_cast<float>(col % 5) / 4;
  }
  const auto sampled = [&](TrainingBackend& on, Precision in, int64_t at_step) {
    const Buffer<int64_t> step(on, {&at_step, 1});
    Tensor states = poisoned_tensor(on, 1001, 1029, in);
    const Tensor probabilities(on, values, in);
    on.sample_units(probabilities, {7, 2, step.data()}, states);
    on.wait();
    return states;
  };
  const auto cpu = open_cpu()->open_training_backend(1);
  const Reference states = reference_of(*cpu, sampled(*cpu, Precision::fp32, 3));
  EXPECT_TRUE(matches(backend(), sampled(backend(), precision(), 3), states, 0));
  EXPECT_TRUE((states == states.square()).all());
  EXPECT_LT((states - reference_of(values)).colwise().mean().abs().maxCoeff(), 0.08);
  EXPECT_NEAR(states.mean(), reference_of(values).mean(), 0.002);
  // Independent draws differ with the probability 2p(1 - p).
  EXPECT_NEAR((reference_of(backend(), sampled(backend(), precision(), 4)) - states).abs().mean(), 0.25, 0.005);
}

TEST_P(DensePrimitives, ScaledSumsMatchFloat64) {
  const Tensor from = random_tensor(backend(), 11, 2051, precision(), 1);
  const Tensor to = poisoned_tensor(backend(), 11, 2051, precision());
  backend().add_scaled(from, -0.3F, to, 0);
  EXPECT_TRUE(matches(backend(), to, -0.3 * reference_of(backend(), from), tolerance()));

  const Tensor addend = random_tensor(backend(), 11, 2051, precision(), 2);
  const Reference sum = 2 * reference_of(backend(), addend) + 0.7 * reference_of(backend(), to);
  backend().add_scaled(addend, 2, to, 0.7F);
  EXPECT_TRUE(matches(backend(), to, sum, tolerance()));
}

TEST_P(DensePrimitives, AnRbmsGradientsAreTheSlopesOfItsFreeEnergy) {
  constexpr int kRows = 21;
  const DenseShape shape{{19, 35, 11}, Activation::sigmoid, Activation::sigmoid};
  const Buffer<int64_t> step(backend(), 1);
  const Buffer<float> losses(backend(), kRows);
  for (const int layer : {0, 1}) {
    Weights initial = dense_graph(shape).first_weights(1);
    initial.set_vector(DenseShape::bias_name(layer), random_matrix(1, shape.sizes[layer + 1], 2).values());
    initial.set_vector(RbmLearner::kVisibleBiasName, random_matrix(1, shape.sizes[layer], 3).values());
    const UnitSampler sampler{5, static_cast<uint32_t>(layer), step.data()};
    RbmLearner rbm(backend(), shape.sizes, initial, kRows, precision(), sampler);
    const TensorView input = rbm.batch(Learner::Mode::training).input;
    upload(backend(), random_matrix(kRows, 19, 4), input);
    rbm.forward(Learner::Mode::training, losses.data());
    GradientKeeper keeper(backend());
    rbm.backward(keeper);
    backend().join();

    // The draws are repeated on the device, where a rounded probability cannot tip one the other way.
    std::vector<Tensor> values;
    for (int below = 0; below <= layer; ++below) {
      const Tensor weights(backend(), initial.matrix(DenseShape::weight_name(below), shape.weight_shape(below)),
                           precision());
      const Tensor bias(backend(), initial.matrix(DenseShape::bias_name(below), shape.bias_shape(below)));
      values.emplace_back(backend(), kRows, shape.sizes[below + 1], precision());
      backend().dense(below == 0 ? input : values[0], {weights, bias, Activation::sigmoid}, {}, values.back());
      backend().wait();
    }
    const Tensor states(backend(), kRows, shape.sizes[layer + 1], precision());
    backend().sample_units(values.back(), sampler, states);

    std::vector<Reference> arrays;
    for (const Parameter& parameter : rbm.parameters()) arrays.push_back(reference_of(backend(), parameter.operand()));
    const Reference data = reference_of(backend(), layer == 0 ? input : values[0]);
    Reference rebuilt = plus_row(product(reference_of(backend(), states), arrays[0]), arrays[2]);
    if (layer > 0) rebuilt = sigmoid(rebuilt);
    const auto free_energy = [&](const Reference& visible) {
      const double hidden = plus_row(product(visible, arrays[0].transpose()), arrays[1]).exp().log1p().sum();
      const Reference bias = arrays[2].replicate(kRows, 1);
      return ((layer == 0 ? (visible - bias).square().sum() / 2 : -(visible * bias).sum()) - hidden) / kRows;
    };
    for (size_t index = 0; index < arrays.size(); ++index) {
      Reference slopes = arrays[index];
      for (int i = 0; i < slopes.size(); ++i) {
        const auto after_moving = [&](double distance) {
          arrays[index].data()[i] += distance;
          return free_energy(data) - free_energy(rebuilt);
        };
        const double above = after_moving(1e-5);
        slopes.data()[i] = (above - after_moving(-2e-5)) / 2e-5;
        arrays[index].data()[i] += 1e-5;
      }
      EXPECT_TRUE(matches(backend(), rbm.parameters()[index].gradient(), slopes, 8 * tolerance())) << layer << index;
    }
    EXPECT_NEAR(losses.download(backend())[0] / (rebuilt - data).row(0).square().mean(), 1, 4 * tolerance());
  }
}

using ExtraOutputGradients = DeviceTest;
QUELL_TEST_IN_FP32(ExtraOutputGradients);

TEST_P(ExtraOutputGradients, MatchFiniteDifferences) {
  const DenseConfig config{
      .hidden = {33},
      .activation = Activation::sigmoid,
      .context = 1,
      .lookahead = 0,
      .extras = {
          .binary_mask_weight = 0.1F, .mfcc_weight = 0.5F, .mfccs = 4, .label_weight = 0.7F, .label_classes = 6}};
  const DenseShape shape = config.shape(9);
  ASSERT_EQ(shape.sizes, (std::vector{18, 33, 9 + 9 + 4 + 6}));
  DenseLearner learner(backend(), shape, dense_graph(shape).first_weights(1), 50, precision(), {});
  upload(backend(), random_matrix(50, 18, 3), learner.batch(Learner::Mode::training).input);
  upload(backend(), labelled_targets(50, 23, 6), learner.batch(Learner::Mode::training).target);
  expect_gradients_match_finite_differences(backend(), learner);
}

}  // namespace
}  // namespace quell
