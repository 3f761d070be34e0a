#include "enhance/log_mmse.h"

#include <algorithm>
#include <cmath>

#include "features/bin_formulas.h"
#include "features/log_spectra.h"

namespace quell {
namespace {

/// The state of one frequency bin. Powers have the scale of `log_power`.
class BinTracker {
 public:
  /// Takes the power of the frame that follows `frames_before` others.
  double gain(double power, int64_t frames_before) {
    // Until there is something to compare with, all is taken for noise.
    constexpr int64_t kFirstFrames = 6;
    if (frames_before < kFirstFrames) {
      noise_ += (power - noise_) / static_cast<double>(frames_before + 1);
    } else {
      follow_noise(power);
    }

    // The decision-directed estimate, with a floor of -25 dB against musical noise.
    constexpr double kMemory = 0.98;
    constexpr double kLeastSnr = 0.00316;
    const double posterior = power / noise_;
    const double prior = kMemory * speech_ / noise_ + (1 - kMemory) * std::max(posterior - 1, 0.0);
    const double result = std::min(log_mmse_gain(std::max(prior, kLeastSnr), posterior), 1.0);
    speech_ = result * result * power;
    return result;
  }

 private:
  void follow_noise(double power) {
    constexpr double kSpeechSnr = 31.6;  // 15 dB, where there is speech at all.
    constexpr double kSurest = 0.99;
    double presence = 1 / (1 + (1 + kSpeechSnr) * std::exp(-power / noise_ * kSpeechSnr / (1 + kSpeechSnr)));
    mean_presence_ += 0.1 * (presence - mean_presence_);
    // What never pauses is louder noise, which would otherwise pass for speech for ever.
    if (mean_presence_ > kSurest) presence = std::min(presence, kSurest);
    noise_ += 0.2 * (1 - presence) * (power - noise_);
  }

  double noise_ = 0;
  double speech_ = 0;  // As estimated in the last frame.
  double mean_presence_ = 0;
};

class LogMmseEstimator final : public GainEstimator {
 public:
  explicit LogMmseEstimator(int bins) : log_powers_(bins), trackers_(bins) {}

  void push(std::span<const Complex> spectra, bool /*is_last*/, std::vector<Complex>& gains) override {
    for (; !spectra.empty(); spectra = spectra.subspan(trackers_.size())) {
      mean_log_power(spectra.first(trackers_.size()), log_powers_);
      // Digital silence says nothing about the noise.
      if (std::ranges::max(log_powers_) <= log_power(0)) {
        gains.insert(gains.end(), trackers_.size(), 1);
        continue;
      }
      for (size_t bin = 0; bin < trackers_.size(); ++bin) {
        gains.emplace_back(static_cast<float>(trackers_[bin].gain(std::exp(double{log_powers_[bin]}), frames_)));
      }
      ++frames_;
    }
  }

  void reset() override {
    std::ranges::fill(trackers_, BinTracker());
    frames_ = 0;
  }

 private:
  std::vector<float> log_powers_;
  std::vector<BinTracker> trackers_;
  int64_t frames_ = 0;
};

class LogMmse final : public Denoiser {
 public:
  Framing framing(int rate) const override { return Framing::standard(rate); }
  GainEstimators start_streams(Backend& /*backend*/, const StreamRequest& request) const override {
    return request.each([&] { return std::make_unique<LogMmseEstimator>(framing(request.rate).bins()); });
  }
};

}  // namespace

double log_mmse_gain(double prior_snr, double posterior_snr) {
  constexpr double kNegligibleFrom = 20;
  const double wiener = prior_snr / (1 + prior_snr);
  const double limit = wiener * posterior_snr;
  // The integral of exp(-t) / t from `limit` on is -Ei(-limit).
  return limit < kNegligibleFrom ? wiener * std::exp(-std::expint(-limit) / 2) : wiener;
}

std::unique_ptr<Denoiser> make_log_mmse() { return std::make_unique<LogMmse>(); }

}  // namespace quell
