#include "enhance/silence.h"

#include <algorithm>

namespace quell {
namespace {

class RestartingEstimator final : public GainEstimator {
 public:
  RestartingEstimator(std::unique_ptr<GainEstimator> estimator, int bins)
      : estimator_(std::move(estimator)), bins_(bins) {}

  int frames_at_once() const override { return estimator_->frames_at_once(); }

  void push(std::span<const Complex> spectra, bool is_last, std::vector<Complex>& gains) override {
    size_t start = 0;  // Of the frames that the estimator is still to get.
    for (size_t end = bins_; end <= spectra.size(); end += bins_) {
      const auto frame = spectra.subspan(end - bins_, bins_);
      silent_frames_ = std::ranges::all_of(frame, [](Complex bin) { return bin == 0.0F; }) ? silent_frames_ + 1 : 0;
      if (silent_frames_ < kLongestPause) continue;
      if (silent_frames_ == kLongestPause) {
        estimator_->push(spectra.subspan(start, end - start), true, gains);
        estimator_->reset();
      } else {
        gains.resize(gains.size() + bins_);
      }
      start = end;
    }
    estimator_->push(spectra.subspan(start), is_last, gains);
  }

  void reset() override {
    estimator_->reset();
    silent_frames_ = 0;
  }

 private:
  std::unique_ptr<GainEstimator> estimator_;
  size_t bins_;
  int64_t silent_frames_ = 0;
};

}  // namespace

std::unique_ptr<GainEstimator> restart_after_silence(std::unique_ptr<GainEstimator> estimator, int bins) {
  return std::make_unique<RestartingEstimator>(std::move(estimator), bins);
}

}  // namespace quell
