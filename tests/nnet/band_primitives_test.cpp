#include <complex>

#include "nnet/band/band_network.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

constexpr int kWidths[] = {8, 64, 72};
constexpr ClipShape kShape{3, 13};

Reference repeated(const Reference& rows, Eigen::Index count) { return rows.replicate(count / rows.rows(), 1); }

/// Each clip moved later in time by `lag` frames, or earlier if that is negative.
Reference delayed(const Reference& x, int lag) {
  Reference moved = Reference::Zero(x.rows(), x.cols());
  for (int frame = 0; frame < kShape.all_frames(); ++frame) {
    const int from = frame % kShape.frames - lag;
    if (from < 0 || from >= kShape.frames) continue;
    moved.middleRows(frame * kBands, kBands) = x.middleRows((frame - lag) * kBands, kBands);
  }
  return moved;
}

Reference mixed(const Reference& mix, Reference x) {
  for (int row = 0; row < x.rows(); row += kBands) x.middleRows(row, kBands) = product(mix, x.middleRows(row, kBands));
  return x;
}

class BandPrimitives : public DeviceTest {
 protected:
  Tensor random(int cols, uint64_t seed, int rows = kShape.rows()) {
    return random_tensor(backend(), rows, cols, precision(), seed);
  }
  Tensor random_fp32(int rows, int cols, uint64_t seed) {
    return random_tensor(backend(), rows, cols, Precision::fp32, seed);
  }
  Tensor poisoned(int cols) { return poisoned_tensor(backend(), kShape.rows(), cols, precision()); }
  Tensor poisoned_fp32(int rows, int cols) { return poisoned_tensor(backend(), rows, cols, Precision::fp32); }
  Reference exact(TensorView tensor) { return reference_of(backend(), tensor); }
};
QUELL_TEST_EVERYWHERE(BandPrimitives);

TEST_P(BandPrimitives, AddingAndSummingRowsMatchFloat64) {
  constexpr int kManyRows = 1201 * kBands;  // More frames than a GPU has parts of a sum.
  for (const auto& [rows, width] : {std::pair{kBands, 64}, {kShape.rows(), 72}, {kManyRows, 8}}) {
    const Tensor y = random(width, 1, rows);
    const Tensor addend = random_fp32(kBands, width, 2);
    const Reference sum = exact(y) + repeated(exact(addend), rows);
    backend().add_rows(addend, y);
    EXPECT_TRUE(matches(backend(), y, sum, tolerance()));

    const Tensor of_bands = poisoned_fp32(kBands, width);
    const Tensor of_all = poisoned_fp32(1, width);
    backend().band_sums(y, of_bands);
    backend().band_sums(y, of_all);
    const Reference values = exact(y);
    Reference expected = Reference::Zero(kBands, width);
    for (int row = 0; row < rows; row += kBands) expected += values.middleRows(row, kBands);
    EXPECT_TRUE(matches(backend(), of_bands, expected, 1e-5));
    EXPECT_TRUE(matches(backend(), of_all, expected.colwise().sum(), 1e-5));
  }
}

TEST_P(BandPrimitives, TheNormMatchesFloat64BothWays) {
  for (const int width : kWidths) {
    const Tensor x = random(width, 1), dy = random(width, 2), gain = random_fp32(1, width, 3);
    const Tensor y = poisoned(width), dx = poisoned(width), gradient = poisoned_fp32(1, width);
    backend().rms_norm(x, gain, y);
    backend().rms_norm_backward({x, dy, dx}, gain, gradient);

    const Reference factor = (exact(x).square().rowwise().mean() + 1e-5).rsqrt().replicate(1, width);
    const Reference unit = exact(x) * factor;
    const Reference gains = repeated(exact(gain), kShape.rows());
    const Reference error = exact(dy) * gains;
    EXPECT_TRUE(matches(backend(), y, unit * gains, tolerance()));
    const Reference along = (error * unit).rowwise().mean().replicate(1, width);
    EXPECT_TRUE(matches(backend(), dx, factor * (error - unit * along), tolerance()));
    EXPECT_TRUE(matches(backend(), gradient, (exact(dy) * unit).colwise().sum(), 1e-5));
  }
}

TEST_P(BandPrimitives, TheTapsMatchFloat64BothWays) {
  for (const auto& [cols, dilation] : {std::pair{16, 1}, {128, 4}, {144, 8}}) {
    const Tensor x = random(cols, 1), dy = random(cols, 2);
    const Tensor taps = random_fp32(kTaps, cols, 3), bias = random_fp32(1, cols, 4);
    const Tensor y = poisoned(cols), dx = poisoned(cols), gradient = poisoned_fp32(kTaps, cols);
    const TimeHalf half{.taps = taps, .tap_bias = bias, .dilation = dilation};
    backend().apply_taps(x, half, kShape, {}, y);
    backend().taps_backward({x, dy, dx}, half, kShape, gradient);

    Reference sum = repeated(exact(bias), kShape.rows());
    Reference error = Reference::Zero(kShape.rows(), cols);
    Reference by_taps(kTaps, cols);
    for (int tap = 0; tap < kTaps; ++tap) {
      const int lag = (2 - tap) * dilation;
      const Reference weights = repeated(exact(taps).row(tap), kShape.rows());
      sum += weights * delayed(exact(x), lag);
      error += weights * delayed(exact(dy), -lag);
      by_taps.row(tap) = (exact(dy) * delayed(exact(x), lag)).colwise().sum();
    }
    EXPECT_TRUE(matches(backend(), y, sum.max(0), tolerance()));
    EXPECT_TRUE(matches(backend(), dx, error, tolerance()));
    EXPECT_TRUE(matches(backend(), gradient, by_taps, 1e-5));
  }
}

TEST_P(BandPrimitives, TheGateMatchesFloat64BothWays) {
  for (const int width : kWidths) {
    const Tensor x = random(2 * width, 1), dy = random(width, 2), mix = random(kBands, 3, kBands);
    const Tensor y = poisoned(width), dx = poisoned(2 * width), gradient = poisoned_fp32(kBands, kBands);
    backend().gate(x, mix, y);
    backend().gate_backward({x, dy, dx}, mix, gradient);

    const Reference a = exact(x).leftCols(width), b = exact(x).rightCols(width);
    const Reference sigmoid = reference_activation(Activation::sigmoid, b);
    const Reference silu = b * sigmoid, mixed_error = exact(dy) * a;
    const Reference factor = 1 + mixed(exact(mix), silu);
    EXPECT_TRUE(matches(backend(), y, a * factor, tolerance()));
    Reference error(kShape.rows(), 2 * width);
    error << exact(dy) * factor, mixed(exact(mix).transpose(), mixed_error) * sigmoid * (1 + b * (1 - sigmoid));
    EXPECT_TRUE(matches(backend(), dx, error, tolerance()));
    Reference by_mix = Reference::Zero(kBands, kBands);
    for (int row = 0; row < kShape.rows(); row += kBands) {
      by_mix += product(mixed_error.middleRows(row, kBands), silu.middleRows(row, kBands).transpose());
    }
    EXPECT_TRUE(matches(backend(), gradient, by_mix, 1e-5));
  }
}

TEST_P(BandPrimitives, ClippingLimitsTheNorm) {
  const Tensor values = random_fp32(2501, 128, 1);
  const Reference before = exact(values);
  backend().clip_norm(values, 1e4);
  EXPECT_TRUE(matches(backend(), values, before, 0));
  backend().clip_norm(values, 2);
  EXPECT_TRUE(matches(backend(), values, before * 2 / before.matrix().norm(), 1e-5));
}

TEST_P(BandPrimitives, FeaturesMatchFloat64) {
  constexpr ClipShape kClips{2, 45};
  const Tensor noisy(backend(), kClips.all_frames(), 2 * kBandBins);
  const Tensor clean(backend(), kClips.all_frames(), 2 * kBandBins);
  fill_band_batch(backend(), {noisy, clean}, kClips);
  const Buffer<float> noisy_powers(backend(), kClips.all_frames());
  backend().frame_powers(noisy, noisy_powers.data());
  const Buffer<FrameLevel> levels(backend(), kClips.all_frames());
  const Tensor trends(backend(), kClips.all_frames(), kBandBins);

  const Reference spectra = exact(noisy);
  std::vector<Reference> of_bins(kClips.all_frames(), Reference::Zero(4, 8 + kBandBins + 8));
  RunningLevel running;
  std::vector<double> means(kBandBins);
  for (int frame = 0; frame < kClips.all_frames(); ++frame) {
    if (frame % kClips.frames == 0) running = {};
    const FrameLevel level = running.hear(static_cast<float>(spectra.row(frame).square().sum() / kBandBins));
    for (int bin = 0; bin < kBandBins; ++bin) {
      const std::complex<double> relative =
          std::complex(spectra(frame, 2 * bin), spectra(frame, 2 * bin + 1)) / std::sqrt(double{level.power});
      const double log_power = std::log((std::norm(relative) + 1e-7) * level.power);
      means[bin] += level.trend_rate * (log_power - means[bin]);
      const std::complex<double> z = relative * std::pow(std::norm(relative) + 1e-8, -0.35) * std::pow(-1, bin);
      of_bins[frame].col(8 + bin) << std::log(std::norm(relative) + 1e-7) / 4 + 1, (log_power - means[bin]) / 3,
          z.real(), z.imag();
    }
  }
  for (const BandSpacing spacing : {BandSpacing::even, BandSpacing::graded}) {
    const Tensor features = poisoned_tensor(backend(), kClips.rows(), kBandInputs, precision());
    backend().band_features(
        {kClips, noisy, noisy_powers.data(), nullptr, levels.data(), trends, features, BandLayout(spacing)});
    const std::vector<int> edges = band_edges(spacing);
    Reference expected(kClips.rows(), kBandInputs);
    for (int row = 0; row < kClips.rows(); ++row) {
      const int middle = (edges[row % kBands] + edges[row % kBands + 1]) / 2;
      expected.row(row) = of_bins[row / kBands].middleCols(middle, 16).reshaped<Eigen::RowMajor>().transpose();
    }
    EXPECT_TRUE(matches(backend(), features, expected, tolerance()));
  }
}

}  // namespace
}  // namespace quell
