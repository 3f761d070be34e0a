#include "score/measures/stoi.h"

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <numbers>

#include "features/fft.h"
#include "score/measures/kaiser_resampler.h"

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
using Segment = Eigen::Array<double, kBands, kSegmentFrames>;

/// A Hann window without its two zeros.
Frame make_window() {
  return (Frame::LinSpaced(1, kFrame) * (std::numbers::pi_v<float> / (kFrame + 1))).sin().square();
}

/// As in the authors' code, a frame that ends on the very last sample is left out.
int64_t frame_count(const SampleStore& samples) {
  return samples.size() > kFrame ? (samples.size() - kFrame - 1) / kHop + 1 : 0;
}

Frame windowed(const SampleStore& samples, int64_t frame, const Frame& window) {
  return window * Frame::Map(samples.at(frame * kHop, kFrame).data());
}

/// Joins the frames of speech of one signal by overlap-add, frames that anew, and keeps the amplitude of each one-third
/// octave band in the last frames.
class Envelopes {
 public:
  explicit Envelopes(const Frame& window) : window_(window) {
    for (int band = 0; band <= kBands; ++band)
      edges_[band] = std::lround(kLowestCentreHz * std::exp2((band - 0.5) / 3) * kFftSize / kRate);
  }

  /// Each frame completes the one before it in the joined signal.
  void add(const Frame& frame) {
    joined_.tail<kHop>() += frame.head<kHop>();
    Frame::Map(padded_.data()) = window_ * joined_;
    joined_.head<kHop>() = joined_.tail<kHop>();
    joined_.tail<kHop>() = frame.tail<kHop>();
    fft_.forward(padded_, spectrum_);
    segment_.leftCols<kSegmentFrames - 1>() = segment_.rightCols<kSegmentFrames - 1>().eval();
    for (int band = 0; band < kBands; ++band) {
      double power = 0;
      for (int64_t bin = edges_[band]; bin < edges_[band + 1]; ++bin) power += std::norm(spectrum_[bin]);
      segment_(band, kSegmentFrames - 1) = std::sqrt(power);
    }
  }

  const Segment& segment() const { return segment_; }

 private:
  const Frame& window_;
  std::array<int64_t, kBands + 1> edges_{};
  RealFft fft_{kFftSize};
  Frame joined_ = Frame::Zero();
  std::array<float, kFftSize> padded_{};
  std::array<Complex, kFftSize / 2 + 1> spectrum_;
  Segment segment_ = Segment::Zero();
};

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

Intelligibility intelligibility(const SampleStore& clean, const SampleStore& degraded, int rate) {
  const KaiserResampler resampler(rate, kRate);
  const Frame window = make_window();
  const SampleStore reference = resampler.resample(clean), estimate = resampler.resample(degraded);
  const auto energy = [&](int64_t frame) { return windowed(reference, frame, window).cast<double>().square().sum(); };
  double loudest = 0;
  for (int64_t frame = 0; frame < frame_count(reference); ++frame) loudest = std::max(loudest, energy(frame));
  const double threshold = loudest * std::pow(10, -kSpeechRangeDb / 10);

  Envelopes clean_bands(window), degraded_bands(window);
  Intelligibility sum{};
  int64_t speech_frames = 0;
  for (int64_t frame = 0; frame < frame_count(reference); ++frame) {
    if (!(energy(frame) > threshold)) continue;
    clean_bands.add(windowed(reference, frame, window));
    degraded_bands.add(windowed(estimate, frame, window));
    if (++speech_frames <= kSegmentFrames) continue;
    const auto [stoi, estoi] = segment_scores(clean_bands.segment(), degraded_bands.segment());
    sum.stoi += stoi;
    sum.estoi += estoi;
  }
  const int64_t segments = speech_frames - kSegmentFrames;
  if (segments <= 0) {
    constexpr double kHopSeconds = static_cast<double>(kHop) / kRate;
    throw TooLittleSpeech("too short: the reference has {:.2f} s of speech, and STOI needs {:.2f} s",
                          speech_frames * kHopSeconds, (kSegmentFrames + 1) * kHopSeconds);
  }
  return {sum.stoi / segments, sum.estoi / segments};
}

}  // namespace quell
