#include "trainer/losses/band_loss.h"

#include <complex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "base/random.h"
#include "nnet/model.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_test.h"
#include "tests/support/reference.h"

namespace quell {

namespace {

constexpr int kClips = 2;
constexpr int kHops = 29;

using Exact = std::complex<double>;
using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
using Spectra = std::vector<std::vector<Exact>>;

int bark_band_of(int bin) { return 32 * (257 + 63) * bin / (257 * (bin + 63)); }

double first_bin_of(int band) {
  int bin = 0;
  while (bark_band_of(bin) < band) ++bin;
  return bin;
}

double compressed_error(Exact found, Exact wanted, const LossWeights& weights) {
  const double floor = 1e-8 + weights.compression_floor * std::norm(wanted);
  const auto compressed = [&](Exact z) { return z * std::pow(std::norm(z) + floor, -0.35); };
  const double excess = std::pow(std::norm(found) + floor, 0.15) - std::pow(std::norm(wanted) + floor, 0.15);
  return weights.magnitude * (excess < 0 ? weights.removed_speech : 1) * excess * excess +
         (1 - weights.magnitude) * std::norm(compressed(found) - compressed(wanted));
}

/// From the powers of a frame's bands.
double perceptual_error(Row found, Row wanted, double added_weight) {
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

Spectra analysed(const Row& samples, int frame) {
  Eigen::FFT<double> fft({}, Eigen::FFT<double>::HalfSpectrum);
  Spectra spectra(samples.size() / (frame / 2) + 1);
  for (int first = -frame / 2; std::vector<Exact>& spectrum : spectra) {
    std::vector<double> windowed(frame);
    for (int i = std::max(-first, 0); i < frame && first + i < samples.size(); ++i) {
      windowed[i] = samples[first + i] * std::sin(std::numbers::pi * i / frame);
    }
    fft.fwd(spectrum, windowed);
    first += frame / 2;
  }
  return spectra;
}

Row synthesised(const Spectra& spectra, int frame) {
  Eigen::FFT<double> fft({}, Eigen::FFT<double>::HalfSpectrum);
  Row samples = Row::Zero((std::ssize(spectra) + 1) * frame / 2);
  for (int first = 0; const std::vector<Exact>& spectrum : spectra) {
    std::vector<double> windowed;
    fft.inv(windowed, spectrum, frame);
    for (int i = 0; i < frame; ++i) samples[first + i] += windowed[i] * std::sin(std::numbers::pi * i / frame);
    first += frame / 2;
  }
  return samples.segment(frame / 2, samples.size() - frame);
}

/// A batch in float64, at 16 or 48 kHz.
struct ExactBatch {
  ModelConfig config;
  LossOptions options;
  Reference noisy, clean, outputs;

  int frame() const { return *config.frame; }
  int bands() const { return static_cast<int>(config.band.band_sizes.size()); }

  /// The row and the column of a bin's gain.
  std::pair<int, int> place_of(int clip, int time, int bin) const {
    bin = std::min(bin, frame() / 2 - 1);
    const int point = bin < 256 ? bin : 256 + (bin - 256) / 8;
    const std::vector<int>& sizes = config.band.band_sizes;
    int band = 0, first = 0;
    for (; first + sizes[band] <= point; ++band) first += sizes[band];
    const int start = std::clamp(first + sizes[band] / 2 - 8, 0, (config.rate > 16000 ? 320 : 256) - 16);
    return {(clip * (kHops + 1) + time) * bands() + band, 2 * (point - start)};
  }

  Spectra masked(int clip) const {
    Spectra spectra = analysed(noisy.row(clip), frame());
    for (int time = 0; time <= kHops; ++time) {
      for (int bin = 0; bin <= frame() / 2; ++bin) {
        const auto [row, col] = place_of(clip, time, bin);
        const double turn = bin < 256 || config.rate == 16000 ? std::tanh(outputs(row, col + 1)) : 0;
        spectra[time][bin] *= Exact(1, turn) / (1 + std::exp(-outputs(row, col)));
      }
    }
    return spectra;
  }

  double unit(int clip, int size) const {
    return std::sqrt(2.0 * 16000 / config.rate / size / clean.row(clip).square().mean());
  }
  int fine_bins(int size) const { return config.rate == 16000 ? size / 2 + 1 : size / 6; }

  double spectrum_error(int clip, const Spectra& found, int size) const {
    const Spectra wanted = analysed(clean.row(clip), size);
    const double scale = unit(clip, size);
    const int fine = fine_bins(size);
    double sum = 0;
    for (size_t time = 0; time < found.size(); ++time) {
      for (int bin = 0; bin <= size / 2; ++bin) {
        const int treble_bins = size / 2 + 1 - fine;
        sum += compressed_error(scale * found[time][bin], scale * wanted[time][bin], options.weights) *
               (bin < fine ? 1.0 / fine : double{options.weights.treble} / treble_bins);
      }
    }
    return sum / static_cast<double>(found.size());
  }

  double other_terms(int clip, const Spectra& found) const {
    const LossWeights& weights = options.weights;
    const Spectra wanted = analysed(clean.row(clip), frame());
    const double scale = std::pow(unit(clip, frame()), 2) / fine_bins(frame());
    const int frames = kHops + 1;
    Reference found_bands = Reference::Constant(frames, 32, 1e-12), wanted_bands = found_bands;
    double error_power = 0, cubed = 0, envelope = 0;
    for (int time = 0; time < frames; ++time) {
      for (int bin = 0; bin < fine_bins(frame()); ++bin) {
        const double heard = scale / (1 + std::pow(4.0 / bin, 4));
        found_bands(time, bark_band_of(bin)) += heard * std::norm(found[time][bin]);
        wanted_bands(time, bark_band_of(bin)) += heard * std::norm(wanted[time][bin]);
        error_power += scale * std::norm(found[time][bin] - wanted[time][bin]);
      }
      cubed += std::pow(perceptual_error(found_bands.row(time), wanted_bands.row(time), weights.added_sound), 3);
    }
    for (int first = 0; first < frames; first += 24) {
      const int run = std::min(24, frames - first);
      envelope +=
          run * envelope_error(found_bands.middleRows(first, run).sqrt(), wanted_bands.middleRows(first, run).sqrt());
    }
    return weights.envelope * envelope / frames + weights.perceptual * std::cbrt(cubed / frames) +
           weights.snr * std::log1p(1000 * error_power / frames);
  }

  double clip_loss(int clip) const {
    Spectra found = masked(clip);
    double sum = 0, long_part = 1;
    if (options.resynthesises) {
      const Row samples = synthesised(found, frame());
      found = analysed(samples, frame());
      long_part -= options.weights.short_frames;
      sum = options.weights.short_frames * spectrum_error(clip, analysed(samples, frame() / 4), frame() / 4);
    }
    sum += long_part * spectrum_error(clip, found, frame()) + other_terms(clip, found);
    return options.takes_root ? std::sqrt(sum + 1e-3) : sum;
  }

  /// That of the batch's mean loss.
  double derivative_along(const Reference& direction) {
    constexpr double kStride = 1e-6;
    const Reference start = outputs;
    double difference = 0;
    for (const double side : {-1, 1}) {
      outputs = start + side * kStride * direction;
      for (int clip = 0; clip < kClips; ++clip) difference += side * clip_loss(clip);
    }
    outputs = start;
    return difference / (2 * kStride * kClips);
  }
};

class BandLosses : public DeviceTest {
 protected:
  /// Checks each clip's loss, and the gradient along random directions and at the edges of clips and spectra.
  void check(int rate, const LossOptions& options) const {
    ModelConfig config{.network = NetworkKind::band, .rate = rate};
    config.resolve();
    const Framing framing = config.framing();
    const BandLayout layout = config.band.layout(framing);
    const ClipShape shape{kClips, kHops + 1, layout.bands()};
    const Tensor noisy(backend(), kClips, kHops * framing.hop), clean(backend(), kClips, kHops * framing.hop);
    fill_band_batch(backend(), {noisy, clean}, rate);
    backend().add_scaled(noisy, 0.02F, noisy, 0);
    backend().add_scaled(clean, 0.02F, clean, 0);
    const Tensor spectra(backend(), shape.all_frames(), 2 * framing.bins());
    const DeviceStft stft(backend(), framing);
    stft.analyse(noisy, spectra);
    const Tensor output = random_tensor(backend(), shape.rows(), layout.outputs(), Precision::fp32, 1);
    const Tensor by_output = poisoned_tensor(backend(), shape.rows(), layout.outputs(), precision());
    const Buffer<float> losses(backend(), kClips);
    const BandLoss loss(backend(), framing, layout, kClips, noisy.view().cols, options);
    loss.take_targets({noisy, clean});
    loss.forward(output, spectra, losses.data());
    loss.backward(output, spectra, by_output);

    ExactBatch batch{config, options, reference_of(backend(), noisy), reference_of(backend(), clean),
                     reference_of(backend(), output)};
    for (int clip = 0; const float found : losses.download(backend()))
      EXPECT_NEAR(found / batch.clip_loss(clip++), 1, 1e-5);
    const Reference gradient = reference_of(backend(), by_output);
    for (uint64_t seed = 0; seed < 2; ++seed) {
      const Reference direction =
          reference_of(backend(), random_tensor(backend(), shape.rows(), layout.outputs(), Precision::fp32, 5 + seed));
      EXPECT_NEAR((gradient * direction).sum(), batch.derivative_along(direction),
                  (1e-3 + tolerance()) * gradient.matrix().norm());
    }
    for (const auto& [time, bin] : {std::pair{0, 0}, {kHops, 40}, {17, framing.bins() - 1}}) {
      const auto [row, col] = batch.place_of(1, time, bin);
      Reference direction = Reference::Zero(gradient.rows(), gradient.cols());
      direction.row(row).segment(col, 2) << 1, 0.5;
      const double expected = batch.derivative_along(direction);
      EXPECT_NEAR((gradient * direction).sum(), expected,
                  (1e-3 + tolerance()) * (gradient * direction).abs().sum() + 1e-4 * gradient.abs().mean());
    }
  }
};
QUELL_TEST_EVERYWHERE(BandLosses);

TEST_P(BandLosses, TheDefaultAndItsGradientMatchFloat64AtFullBand) { check(48000, {}); }

TEST_P(BandLosses, TheSpectrumsErrorMatchesFloat64WithAndWithoutResynthesis) {
  const LossWeights weights{.magnitude = 0.6F, .short_frames = 0, .compression_floor = 0, .perceptual = 0, .snr = 0};
  for (const bool resynthesises : {false, true}) check(16000, {weights, resynthesises, false});
}

// Each outweighs the spectrum's term.
TEST_P(BandLosses, EachOtherTermAndItsGradientMatchFloat64) {
  for (const LossWeights weights :
       {LossWeights{.perceptual = 100, .added_sound = 1.5F}, {.envelope = 100}, {.snr = 10}}) {
    check(16000, {weights, false, false});
  }
}

}  // namespace

}  // namespace quell
