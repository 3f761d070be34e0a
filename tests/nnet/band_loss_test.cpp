#include <complex>

#include "base/random.h"
#include "nnet/buffer.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"

namespace quell {
namespace {

constexpr ClipShape kClips{2, 45};
constexpr double kStride = 1e-6;

using Value = std::complex<double>;
using Row = Eigen::Array<double, 1, Eigen::Dynamic>;

int bark_band_of(int bin) { return 32 * (257 + 63) * bin / (257 * (bin + 63)); }

double first_bin_of(int band) {
  int bin = 0;
  while (bark_band_of(bin) < band) ++bin;
  return bin;
}

double compressed_error(Value found, Value wanted, const LossWeights& weights) {
  const auto compressed = [](Value z) { return z * std::pow(std::norm(z) + 1e-8, -0.35); };
  const double excess = std::pow(std::norm(found) + 1e-8, 0.15) - std::pow(std::norm(wanted) + 1e-8, 0.15);
  return weights.magnitude * (excess < 0 ? weights.removed_speech : 1) * excess * excess +
         (1 - weights.magnitude) * std::norm(compressed(found) - compressed(wanted));
}

/// From the powers of a frame's bands.
double timbre_error(Row found, Row wanted, double added_weight) {
  found = found * std::min((wanted.sum() + 1e-4) / (found.sum() + 1e-4), 2.0) + 2.1e-6;
  wanted += 2.1e-6;
  const Row lack = (wanted.pow(0.23) - 1.25 * found.pow(0.23)).max(0);
  const Row excess = (found.pow(0.23) - 1.25 * wanted.pow(0.23)).max(0);
  const double added = (excess * 12 * found / (found + 12 * wanted)).mean();
  return std::sqrt((lack + excess).square().mean() + 1e-10) + added_weight * added * 0.06 / (added + 0.06);
}

/// From the amplitudes of a run of frames.
double envelope_error(const Reference& found, const Reference& wanted) {
  const Reference x = found.rowwise() - found.colwise().mean(), y = wanted.rowwise() - wanted.colwise().mean();
  const auto covariance = [](const Reference& a, const Reference& b) -> Row { return (a * b).colwise().mean() + 1e-5; };
  const Row correlation = covariance(x, y) / (covariance(x, x) * covariance(y, y)).sqrt();
  double error = 0;
  for (int band = 2; band < 27; ++band)
    error += std::log(first_bin_of(band + 1) / first_bin_of(band)) * (1 - correlation[band]);
  return error / std::log(first_bin_of(27) / first_bin_of(2));
}

/// A batch in float64.
struct ExactBatch {
  Reference noisy, clean, outputs;

  static int row_of(int frame, int bin) { return frame * kBands + std::min(bin, 255) / 8; }
  static int col_of(int bin) { return std::min(bin, 255) % 8 * 2; }

  double scale_of(int clip) const {
    return 1 / std::sqrt(2 * clean.middleRows(clip * kClips.frames, kClips.frames).square().mean());
  }
  Value wanted(int frame, int bin) const { return {clean(frame, 2 * bin), clean(frame, 2 * bin + 1)}; }
  Value found(int frame, int bin) const {
    const int row = row_of(frame, bin), col = col_of(bin);
    const Value mask = Value(1, std::tanh(outputs(row, col + 1))) / (1 + std::exp(-outputs(row, col)));
    return Value(noisy(frame, 2 * bin), noisy(frame, 2 * bin + 1)) * mask;
  }

  double clip_loss(int clip, const LossWeights& weights) const {
    const double scale = scale_of(clip);
    Reference found_bands = Reference::Constant(kClips.frames, kBarkBands, 1e-12), wanted_bands = found_bands;
    double spectrum = 0, error_power = 0, cubed_timbre = 0, envelope = 0;
    for (int time = 0; time < kClips.frames; ++time) {
      for (int bin = 0, frame = clip * kClips.frames + time; bin < kBandBins; ++bin) {
        const Value estimate = scale * found(frame, bin), right = scale * wanted(frame, bin);
        const double heard = 1 / (1 + std::pow(4.0 / bin, 4)) / kBandBins;
        found_bands(time, bark_band_of(bin)) += heard * std::norm(estimate);
        wanted_bands(time, bark_band_of(bin)) += heard * std::norm(right);
        spectrum += compressed_error(estimate, right, weights) / kBandBins;
        error_power += std::norm(estimate - right) / kBandBins;
      }
      cubed_timbre += std::pow(timbre_error(found_bands.row(time), wanted_bands.row(time), weights.added_sound), 3);
    }
    for (int first = 0; first < kClips.frames; first += 24) {
      const int run = std::min(24, kClips.frames - first);
      envelope +=
          run * envelope_error(found_bands.middleRows(first, run).sqrt(), wanted_bands.middleRows(first, run).sqrt());
    }
    return (spectrum + weights.envelope * envelope) / kClips.frames +
           weights.timbre * std::cbrt(cubed_timbre / kClips.frames) +
           weights.snr * std::log1p(1000 * error_power / kClips.frames);
  }

  template <class Function>
  double slope_of(const Function& function, int row, int col) {
    const double output = outputs(row, col);
    outputs(row, col) = output + kStride;
    const double above = function();
    outputs(row, col) = output - kStride;
    const double below = function();
    outputs(row, col) = output;
    return (above - below) / (2 * kStride);
  }
};

class BandLoss : public DeviceTest {
 protected:
  /// Checks each clip's loss, and leaves the derivative in `error`.
  ExactBatch run(const LossWeights& weights) {
    const int frames = kClips.all_frames();
    const Tensor noisy(backend(), frames, 2 * kBandBins), clean(backend(), frames, 2 * kBandBins);
    fill_band_batch(backend(), {noisy, clean}, kClips);
    const Tensor output = random_tensor(backend(), kClips.rows(), kBandOutputs, Precision::fp32, 1);
    error = poisoned_tensor(backend(), kClips.rows(), kBandOutputs, precision());
    const Buffer<float> noisy_powers(backend(), frames), clean_powers(backend(), frames), losses(backend(), frames);
    const Buffer<FrameMeasures> measures(backend(), frames);
    backend().frame_powers(noisy, noisy_powers.data());
    backend().frame_powers(clean, clean_powers.data());
    backend().spectrum_loss({kClips, weights, output, noisy, clean, noisy_powers.data(), clean_powers.data(),
                             measures.data(), error, losses.data()});

    ExactBatch batch{reference_of(backend(), noisy), reference_of(backend(), clean), reference_of(backend(), output)};
    const std::vector<float> found = losses.download(backend());
    for (int clip = 0; clip < kClips.clips; ++clip) {
      const Eigen::Map<const Eigen::ArrayXf> of_frames(found.data() + clip * kClips.frames, kClips.frames);
      EXPECT_NEAR(of_frames.mean() / batch.clip_loss(clip, weights), 1, 1e-5);
    }
    return batch;
  }

  Tensor error;
};
QUELL_TEST_EVERYWHERE(BandLoss);

TEST_P(BandLoss, TheSpectrumsErrorAndEveryDerivativeMatchFloat64) {
  const LossWeights weights{.magnitude = 0.6F, .removed_speech = 2};
  ExactBatch batch = run(weights);
  Reference slopes = Reference::Zero(kClips.rows(), kBandOutputs);
  for (int frame = 0; frame < kClips.all_frames(); ++frame) {
    const double scale = batch.scale_of(frame / kClips.frames);
    for (int bin = 0; bin < kBandBins; ++bin) {
      const auto loss = [&] {
        return compressed_error(scale * batch.found(frame, bin), scale * batch.wanted(frame, bin), weights);
      };
      const int row = ExactBatch::row_of(frame, bin), col = ExactBatch::col_of(bin);
      for (const int part : {col, col + 1}) slopes(row, part) += batch.slope_of(loss, row, part);
    }
  }
  EXPECT_TRUE(matches(backend(), error, slopes / (kClips.all_frames() * kBandBins), 2 * tolerance()));
}

// These terms tie a whole clip together, so only a sample of the derivatives is checked. Each outweighs the spectrum's.
TEST_P(BandLoss, EachOtherTermAndItsDerivativeMatchFloat64) {
  Random random(1, RandomUse::synthetic_data);
  for (const LossWeights weights : {LossWeights{.timbre = 100, .added_sound = 1.5F}, {.envelope = 100}, {.snr = 10}}) {
    ExactBatch batch = run(weights);
    const Reference slopes = reference_of(backend(), error);
    for (int sample = 0; sample < 60; ++sample) {
      const auto row = static_cast<int>(random.below(kClips.rows()));
      const auto col = static_cast<int>(random.below(kBandOutputs));
      const auto loss = [&] { return batch.clip_loss(row / kBands / kClips.frames, weights) / kClips.clips; };
      const double expected = batch.slope_of(loss, row, col);
      EXPECT_NEAR(slopes(row, col), expected, (1e-3 + tolerance()) * std::abs(expected) + 1e-4 * slopes.abs().mean());
    }
  }
}

}  // namespace
}  // namespace quell
