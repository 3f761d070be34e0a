#include "nnet/train/band/band_loss.h"

#include <algorithm>
#include <complex>
#include <numbers>

#include "base/random.h"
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

/// The spectra of what overlap-add makes of a clip's spectra, by the definition of the transform.
Reference resynthesised(const Reference& spectra) {
  using std::numbers::pi;
  static const Reference analysis = Reference::NullaryExpr(512, 2 * kBandBins, [](Eigen::Index i, Eigen::Index col) {
    const Eigen::Index bin = col / 2;
    const Value wave = std::polar(std::sin(pi * i / 512), -2 * pi * i * bin / 512);
    return col % 2 == 0 ? wave.real() : wave.imag();
  });
  Row mirrored = Row::Constant(2 * kBandBins, 2);
  mirrored.head(2) = mirrored.tail(2) = 1;
  const Reference apart = product(spectra.rowwise() * mirrored / 512, analysis.transpose());
  const Eigen::Index joins = spectra.rows() - 1;
  Reference frames = apart;
  frames.topRightCorner(joins, 256) += apart.bottomLeftCorner(joins, 256);
  frames.bottomLeftCorner(joins, 256) += apart.topRightCorner(joins, 256);
  return product(frames, analysis);
}

/// A batch in float64.
struct ExactBatch {
  Reference noisy, clean, outputs;
  std::vector<int> edges;

  MaskPlace place_of(int frame, int bin) const {
    bin = std::min(bin, 255);
    const auto band = static_cast<int>(std::ranges::upper_bound(edges, bin) - edges.begin() - 1);
    return {frame * kBands + band, 2 * bin - edges[band] - edges[band + 1] + static_cast<int>(outputs.cols()) / 2};
  }

  double scale_of(int clip) const {
    return 1 / std::sqrt(2 * clean.middleRows(clip * kClips.frames, kClips.frames).square().mean());
  }
  Value wanted(int frame, int bin) const { return {clean(frame, 2 * bin), clean(frame, 2 * bin + 1)}; }
  Value found(int frame, int bin) const {
    const auto [row, col] = place_of(frame, bin);
    const Value mask = Value(1, std::tanh(outputs(row, col + 1))) / (1 + std::exp(-outputs(row, col)));
    return Value(noisy(frame, 2 * bin), noisy(frame, 2 * bin + 1)) * mask;
  }

  Reference misses_of(int clip) const {
    Reference misses(kClips.frames, 2 * kBandBins);
    for (int time = 0; time < kClips.frames; ++time) {
      for (int bin = 0, frame = clip * kClips.frames + time; bin < kBandBins; ++bin) {
        const Value miss = found(frame, bin) - wanted(frame, bin);
        misses.row(time).segment(2 * bin, 2) << miss.real(), miss.imag();
      }
    }
    return misses;
  }

  double clip_loss(int clip, const LossOptions& options) const {
    const LossWeights& weights = options.weights;
    const Reference misses = options.resynthesises ? resynthesised(misses_of(clip)) : misses_of(clip);
    const double scale = scale_of(clip);
    Reference found_bands = Reference::Constant(kClips.frames, kBarkBands, 1e-12), wanted_bands = found_bands;
    double spectrum = 0, error_power = 0, cubed_timbre = 0, envelope = 0;
    for (int time = 0; time < kClips.frames; ++time) {
      for (int bin = 0, frame = clip * kClips.frames + time; bin < kBandBins; ++bin) {
        const Value right = scale * wanted(frame, bin);
        const Value estimate = right + scale * Value(misses(time, 2 * bin), misses(time, 2 * bin + 1));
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

class BandLosses : public DeviceTest {
 protected:
  /// Checks each clip's loss, and leaves the derivative in `error`.
  ExactBatch run(const LossOptions& options, BandSpacing spacing) {
    const int frames = kClips.all_frames();
    const int outputs = spacing == BandSpacing::even ? 16 : 32;
    const Tensor noisy(backend(), frames, 2 * kBandBins), clean(backend(), frames, 2 * kBandBins);
    fill_band_batch(backend(), {noisy, clean}, kClips);
    const Tensor output = random_tensor(backend(), kClips.rows(), outputs, Precision::fp32, 1);
    error = poisoned_tensor(backend(), kClips.rows(), outputs, precision());
    const Buffer<float> noisy_powers(backend(), frames), losses(backend(), kClips.clips);
    backend().frame_powers(noisy, noisy_powers.data());
    const BandLoss loss(backend(), BandLayout(spacing), kClips, options);
    loss.hear_clean(clean);
    loss.judge(output, {noisy, clean}, noisy_powers.data(), losses.data(), error);

    ExactBatch batch{reference_of(backend(), noisy), reference_of(backend(), clean), reference_of(backend(), output),
                     band_edges(spacing)};
    for (int clip = 0; const float found : losses.download(backend())) {
      EXPECT_NEAR(found / batch.clip_loss(clip++, options), 1, 1e-5);
    }
    return batch;
  }

  /// For losses that tie a whole clip together, of which only a sample of the derivatives can be checked.
  void expect_slopes(ExactBatch batch, const LossOptions& options, std::span<const MaskPlace> places) {
    const Reference slopes = reference_of(backend(), error);
    for (const MaskPlace place : places) {
      const auto loss = [&] { return batch.clip_loss(place.row / kBands / kClips.frames, options) / kClips.clips; };
      const double expected = batch.slope_of(loss, place.row, place.col);
      EXPECT_NEAR(slopes(place.row, place.col), expected,
                  (1e-3 + tolerance()) * std::abs(expected) + 1e-4 * slopes.abs().mean());
    }
  }

  Tensor error;
};
QUELL_TEST_EVERYWHERE(BandLosses);

TEST_P(BandLosses, TheSpectrumsErrorAndEveryDerivativeMatchFloat64) {
  const LossWeights weights{.magnitude = 0.6F, .removed_speech = 2};
  for (const BandSpacing spacing : {BandSpacing::even, BandSpacing::graded}) {
    ExactBatch batch = run({weights}, spacing);
    Reference slopes = Reference::Zero(kClips.rows(), batch.outputs.cols());
    for (int frame = 0; frame < kClips.all_frames(); ++frame) {
      const double scale = batch.scale_of(frame / kClips.frames);
      for (int bin = 0; bin < kBandBins; ++bin) {
        const auto loss = [&] {
          return compressed_error(scale * batch.found(frame, bin), scale * batch.wanted(frame, bin), weights);
        };
        const auto [row, col] = batch.place_of(frame, bin);
        for (const int part : {col, col + 1}) slopes(row, part) += batch.slope_of(loss, row, part);
      }
    }
    EXPECT_TRUE(matches(backend(), error, slopes / (kClips.all_frames() * kBandBins), 2 * tolerance()));
  }
}

// Each outweighs the spectrum's term.
TEST_P(BandLosses, EachOtherTermAndItsDerivativeMatchFloat64) {
  Random random(1, RandomUse::synthetic_data);
  for (const LossWeights weights : {LossWeights{.timbre = 100, .added_sound = 1.5F}, {.envelope = 100}, {.snr = 10}}) {
    std::vector<MaskPlace> places(60);
    for (MaskPlace& place : places)
      place = {static_cast<int>(random.below(kClips.rows())), static_cast<int>(random.below(16))};
    expect_slopes(run({weights}, BandSpacing::even), {weights}, places);
  }
}

TEST_P(BandLosses, MatchFloat64AfterResynthesisAlsoAtTheEdgesOfClipsAndSpectra) {
  const LossOptions options{.weights = {.timbre = 2, .envelope = 0.3F, .snr = 0.1F}, .resynthesises = true};
  const ExactBatch batch = run(options, BandSpacing::graded);
  std::vector<MaskPlace> places;
  for (const int frame : {0, 17, kClips.frames - 1, kClips.frames}) {
    for (const int bin : {0, 1, 40, 256}) {
      const auto [row, col] = batch.place_of(frame, bin);
      places.insert(places.end(), {{row, col}, {row, col + 1}});
    }
  }
  expect_slopes(batch, options, places);
}

}  // namespace
}  // namespace quell
