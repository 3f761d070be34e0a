#include <cstdlib>
#include <numeric>

#include "nnet/buffer.h"
#include "nnet/cpu/instruction_set.h"
#include "tests/support/device_test.h"
#include "tests/support/errors.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "tests/support/vector_widths.h"

namespace quell {
namespace {

constexpr std::pair<int, int> kShapes[] = {{1, 1}, {129, 257}, {257, 129}, {3, 2049}, {2049, 5}};
constexpr Activation kActivations[] = {Activation::linear, Activation::relu, Activation::sigmoid};

/// Which values stay, straight from the definition in dropout.h.
Reference kept_values(int rows, int cols, double rate, uint64_t seed, uint32_t layer, int64_t step) {
  Reference kept(rows, cols);
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) {
      const RandomBlock bits =
          philox(random_counter(RandomUse::dropout, layer, step, (static_cast<uint64_t>(row) << 32) + col / 8), seed);
      const uint32_t word = std::array{bits.x, bits.y, bits.z, bits.w}[col % 8 / 2];
      kept(row, col) = (word >> (16 * (col % 2)) & 0xFFFF) >= std::round(rate * 65536) ? 1 : 0;
    }
  }
  return kept;
}

void expect_layer_is_right(Backend& backend, Precision precision, double tolerance) {
  for (const auto& [rows, inputs, outputs] : {std::array{1, 1, 1}, {1, 2049, 129}, {129, 257, 2049}, {257, 129, 1}}) {
    const Tensor input = random_tensor(backend, rows, inputs, precision, 1);
    const Tensor weights = random_tensor(backend, outputs, inputs, precision, 2, 3 / std::sqrt(inputs));
    const Tensor bias = random_tensor(backend, 1, outputs, Precision::fp32, 3);
    const Reference sums = product(reference_of(backend, input), reference_of(backend, weights).transpose()).rowwise() +
                           reference_of(backend, bias).row(0);
    for (const Activation activation : kActivations) {
      const Tensor output = poisoned_tensor(backend, rows, outputs, Precision::fp32);
      backend.dense(input, {weights, bias, activation}, {}, output);
      EXPECT_TRUE(matches(backend, output, reference_activation(activation, sums), tolerance));
    }
  }
}

using Forward = DeviceTest;
QUELL_TEST_EVERYWHERE(Forward);

TEST_P(Forward, TensorsRoundTripThroughTheDevice) {
  for (const auto& [rows, cols] : kShapes) {
    const Matrix values = random_matrix(rows, cols, 1);
    EXPECT_TRUE(matches(backend(), Tensor(backend(), values, precision()), reference_of(values),
                        precision() == Precision::fp32 ? 0 : 0x1p-8));
  }
}

TEST_P(Forward, UploadsLargerThanAnyStagingBufferArriveWhole) {
  std::vector<int> values(5'000'001);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_TRUE(Buffer<int>(backend(), values).download(backend()) == values);
}

TEST_P(Forward, RunningOutOfMemoryIsAnErrorThatLeavesTheDeviceUsable) {
  EXPECT_THAT([&] { backend().allocate(size_t{1} << 50); }, fails_with("out of memory", "1073741824 MiB"));
  EXPECT_TRUE(matches(backend(), Tensor(backend(), 3, 3, precision()), Reference::Zero(3, 3), 0));
}

TEST_P(Forward, ActivationsMatchFloat64) {
  for (const auto& [rows, cols] : kShapes) {
    for (const Activation activation : kActivations) {
      const Tensor x = random_tensor(backend(), rows, cols, precision(), 1, rows > 200 ? 100 : 3);
      const Tensor bias = random_tensor(backend(), 1, cols, Precision::fp32, 2);
      const Reference sums = reference_of(backend(), x).rowwise() + reference_of(backend(), bias).row(0);
      backend().activate(x, bias, activation, {});
      EXPECT_TRUE(matches(backend(), x, reference_activation(activation, sums), tolerance()));
    }
  }
}

TEST_P(Forward, ActivationsPassOnNaN) {
  for (const Activation activation : kActivations) {
    const Tensor x = poisoned_tensor(backend(), 1, 9, precision());
    backend().activate(x, Tensor(backend(), 1, 9), activation, {});
    EXPECT_TRUE(reference_of(backend(), x).isNaN().all());
  }
}

TEST_P(Forward, DropoutFollowsPhiloxAndKeepsTheMean) {
  constexpr uint64_t kSeed = 0x123456789;
  const int64_t step = (int64_t{1} << 33) + 7;
  const Buffer<int64_t> counter(backend(), {&step, 1});
  const Tensor x(backend(), Matrix(129, 257, 1), precision());
  backend().activate(x, Tensor(backend(), 1, 257), Activation::linear,
                     Dropout::of(0.2F, 3).seeded({kSeed, counter.data()}));
  EXPECT_TRUE(matches(backend(), x, 1.25 * kept_values(129, 257, 0.2, kSeed, 3, step), 1e-6));
  EXPECT_NEAR(reference_of(backend(), x).mean(), 1, 0.01);
}

TEST_P(Forward, WindowsRepeatEndFramesAndAppendTheNoiseEstimate) {
  const std::vector<Segment> utterances = {{0, 1}, {1, 9}, {10, 4}};
  std::vector<Window> windows;
  for (int utterance = 0; utterance < 3; ++utterance) {
    const Segment frames = utterances[utterance];
    for (int index = 0; index < frames.count; ++index) windows.push_back(Window::in(frames, utterance, index));
  }
  const Buffer<Window> order(backend(), windows);
  const int64_t step = 5;  // The second of two batches of seven.
  const Buffer<int64_t> counter(backend(), {&step, 1});

  for (const int bins : {1, 3, 129, 257}) {
    const Matrix frames = random_matrix(14, bins, 1);
    const Matrix noise = random_matrix(3, bins, 2);
    Reference expected(7, 7 * bins);
    for (int row = 0; row < 7; ++row) {
      const Window window = windows[7 + row];
      const auto [first, count] = utterances[window.utterance];
      for (int part = 0; part < 6; ++part) {
        const int64_t frame = std::clamp(window.frame + part - 3, first, first + count - 1);
        expected.row(row).segment(part * bins, bins) = reference_of(frames).row(frame);
      }
      expected.row(row).tail(bins) = reference_of(noise).row(window.utterance);
    }
    const Buffer<float> on_device(backend(), frames.values());
    const Buffer<float> noise_on_device(backend(), noise.values());
    const Tensor batch = poisoned_tensor(backend(), 7, 7 * bins, precision());
    backend().gather_windows(
        {{bins, 3, 2, true}, on_device.data(), noise_on_device.data(), order.data(), 2, counter.data()},
        Dropout::of(0.5F, 0).seeded({9, counter.data()}), batch);
    EXPECT_TRUE(matches(backend(), batch, 2 * expected * kept_values(7, 7 * bins, 0.5, 9, 0, step), tolerance()));
  }
}

TEST_P(Forward, SegmentMeansMatchFloat64OnRaggedData) {
  std::vector<Segment> segments = {{5, 1}, {0, 2049}, {7, 0}, {100, 257}};
  for (int first = 0; first < 2200; ++first) segments.push_back({first % 2000, 2});  // More than one grid's worth.
  const Buffer<Segment> on_device(backend(), segments);
  for (const int cols : {1, 3, 129}) {
    Matrix values = random_matrix(2049, cols, 1);
    for (float& value : values.values()) value += 1000;  // A float total would lose the small part.
    const Reference exact = reference_of(values);
    const Buffer<float> means(backend(), segments.size() * cols);
    const Buffer<float> rows(backend(), values.values());
    backend().segment_means(rows.data(), cols, on_device.span(), means.data());
    std::vector<float> expected;
    for (const auto& [first, count] : segments) {
      for (int col = 0; col < cols; ++col) {
        expected.push_back(count == 0 ? 0 : static_cast<float>(exact.col(col).segment(first, count).mean()));
      }
    }
    EXPECT_LT(max_difference(means.download(backend()), expected), 7e-5) << cols;
  }
}

TEST_P(Forward, LayersMatchFloat64InTrainingAndInInference) {
  expect_layer_is_right(backend(), precision(), 2e-5);
  expect_layer_is_right(*device().open_backend(kThreads), precision(), 2e-5);
}

TEST_P(Forward, AWrongShapeIsAnErrorWithBothSizes) {
  const Tensor a(backend(), 4, 5, precision());
  const Tensor b(backend(), 6, 7, precision());
  EXPECT_THAT([&] { backend().multiply_nt(a, b, a); }, fails_with("is 6 by 7, but must be 6 by 5"));
}

using VectorWidths = DeviceTest;
QUELL_TEST_ON(VectorWidths, DeviceCase{"cpu"});

TEST_P(VectorWidths, EachGivesTheRightLayer) {
  const auto inference = device().open_backend(kThreads);
  at_each_vector_width([&] { expect_layer_is_right(*inference, precision(), 2e-5); });
  setenv("QUELL_MAX_SIMD", instruction_set_caps().front().c_str(), 1);
  EXPECT_THAT(choose_instruction_set(), testing::AnyOf("SCALAR", "EMU128", "NEON"));
  unsetenv("QUELL_MAX_SIMD");
  choose_instruction_set();
}

}  // namespace
}  // namespace quell
