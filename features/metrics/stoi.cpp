#include "features/metrics/stoi.h"

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/error.h"
#include "features/fft.h"
#include "features/metrics/kaiser_resampler.h"

namespace quell {
namespace {

constexpr int kRate = 10000;
constexpr int kFrame = 256, kHop = 128, kFftSize = 512;
constexpr int kBands = 15;
constexpr double kLowestCentreHz = 150;
constexpr int kSegmentFrames = 30;
constexpr double kSpeechRangeDb = 40;
constexpr double kLeastSdrDb = -15;
constexpr double kTiny = 1e-30;  // Makes silence correlate with nothing.

using Frame = Eigen::Array<float, kFrame, 1>;
using Envelopes = Eigen::Array<double, kBands, Eigen::Dynamic>;
using Segment = Eigen::Array<double, kBands, kSegmentFrames>;

/// A Hann window without its two zeros.
Frame make_window() {
  return (Frame::LinSpaced(1, kFrame) * (std::numbers::pi_v<float> / (kFrame + 1))).sin().square();
}

/// As in the authors' code, a frame that ends on the very last sample is left out.
int64_t frame_count(const std::vector<float>& samples) {
  return std::ssize(samples) > kFrame ? (std::ssize(samples) - kFrame - 1) / kHop + 1 : 0;
}

Frame windowed(const std::vector<float>& samples, int64_t frame, const Frame& window) {
  return window * Frame::Map(&samples[frame * kHop]);
}

std::vector<int64_t> speech_frames(const std::vector<float>& clean, const Frame& window) {
  std::vector<double> energies(frame_count(clean));
  double loudest = 0;
  for (int64_t frame = 0; frame < std::ssize(energies); ++frame) {
    energies[frame] = windowed(clean, frame, window).cast<double>().square().sum();
    loudest = std::max(loudest, energies[frame]);
  }
  const double threshold = loudest * std::pow(10, -kSpeechRangeDb / 10);
  std::vector<int64_t> frames;
  for (int64_t frame = 0; frame < std::ssize(energies); ++frame) {
    if (energies[frame] > threshold) frames.push_back(frame);
  }
  return frames;
}

std::vector<float> joined(const std::vector<float>& samples, const std::vector<int64_t>& frames, const Frame& window) {
  std::vector<float> result((frames.size() + 1) * kHop);
  for (size_t i = 0; i < frames.size(); ++i) Frame::Map(&result[i * kHop]) += windowed(samples, frames[i], window);
  return result;
}

/// The amplitude of each one-third octave band in each frame.
Envelopes band_envelopes(const std::vector<float>& samples, const Frame& window, RealFft& fft) {
  std::array<int64_t, kBands + 1> edges;
  for (int band = 0; band <= kBands; ++band)
    edges[band] = std::lround(kLowestCentreHz * std::exp2((band - 0.5) / 3) * kFftSize / kRate);

  Envelopes powers = Envelopes::Zero(kBands, frame_count(samples));
  std::array<float, kFftSize> padded{};
  std::array<Complex, kFftSize / 2 + 1> spectrum;
  for (int64_t frame = 0; frame < powers.cols(); ++frame) {
    Frame::Map(padded.data()) = windowed(samples, frame, window);
    fft.forward(padded, spectrum);
    for (int band = 0; band < kBands; ++band) {
      for (int64_t bin = edges[band]; bin < edges[band + 1]; ++bin) powers(band, frame) += std::norm(spectrum[bin]);
    }
  }
  return powers.sqrt();
}

Eigen::Array<double, kBands, 1> row_norms(const Segment& segment) { return segment.square().rowwise().sum().sqrt(); }

/// With each row at zero mean and unit norm, so that the sum of products of two rows is their correlation.
Segment standard_rows(const Segment& segment) {
  const Segment centred = segment.colwise() - segment.rowwise().mean().eval();
  return centred.colwise() * (row_norms(centred) + kTiny).inverse().eval();
}

Segment standard_columns(const Segment& segment) {
  const Segment centred = segment.rowwise() - segment.colwise().mean().eval();
  return centred.rowwise() * (centred.square().colwise().sum().sqrt() + kTiny).inverse().eval();
}

Intelligibility segment_scores(const Segment& clean, const Segment& degraded) {
  const Segment scaled = degraded.colwise() * (row_norms(clean) / (row_norms(degraded) + kTiny)).eval();
  const Segment clipped = scaled.min(clean * (1 + std::pow(10, -kLeastSdrDb / 20)));
  const Segment reference = standard_rows(clean);
  return {.stoi = (reference * standard_rows(clipped)).sum() / kBands,
          .estoi = (standard_columns(reference) * standard_columns(standard_rows(degraded))).sum() / kSegmentFrames};
}

}  // namespace

Intelligibility intelligibility(std::span<const float> clean, std::span<const float> degraded, int rate) {
  const KaiserResampler resampler(rate, kRate);
  const Frame window = make_window();
  const auto reference = resampler.resample(clean);
  const auto frames = speech_frames(reference, window);
  if (std::ssize(frames) <= kSegmentFrames) {
    constexpr double kHopSeconds = static_cast<double>(kHop) / kRate;
    throw Error("too short: the reference has {:.2f} s of speech, and STOI needs {:.2f} s", frames.size() * kHopSeconds,
                (kSegmentFrames + 1) * kHopSeconds);
  }

  RealFft fft(kFftSize);
  const Envelopes clean_bands = band_envelopes(joined(reference, frames, window), window, fft);
  const Envelopes degraded_bands = band_envelopes(joined(resampler.resample(degraded), frames, window), window, fft);
  const int64_t segments = clean_bands.cols() - kSegmentFrames + 1;
  Intelligibility mean{};
  for (int64_t first = 0; first < segments; ++first) {
    const auto [stoi, estoi] =
        segment_scores(clean_bands.middleCols<kSegmentFrames>(first), degraded_bands.middleCols<kSegmentFrames>(first));
    mean.stoi += stoi / segments;
    mean.estoi += estoi / segments;
  }
  return mean;
}

}  // namespace quell
