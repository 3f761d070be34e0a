#include "enhance/band_batch.h"

#include <condition_variable>
#include <mutex>

#include "enhance/silence.h"

namespace quell {
namespace {

/// Where the threads of a batch meet. The last to come runs the network for all.
class Batch {
 public:
  explicit Batch(BandStreams streams)
      : streams_(std::move(streams)), members_(streams_.shape().clips), is_new_(members_) {}

  BandStreams& streams() { return streams_; }
  /// Held by a member that uses the back end by itself. No round can run meanwhile, since that member is not present.
  std::mutex& solo() { return solo_; }

  /// Returns once the network has seen the clip's slots.
  void take_part(int clip, bool is_new_stream) {
    std::unique_lock lock(mutex_);
    is_new_[clip] = is_new_stream;
    const int64_t round = round_;
    ++present_;
    run_if_all_are_present();
    ran_.wait(lock, [&] { return round_ != round; });
    if (failure_) std::rethrow_exception(failure_);
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (--members_ > 0) run_if_all_are_present();
  }

 private:
  void run_if_all_are_present() {
    if (present_ < members_) return;
    try {
      for (int clip = 0; clip < std::ssize(is_new_); ++clip) {
        if (is_new_[clip]) streams_.forget(clip);
        is_new_[clip] = false;
      }
      streams_.run(streams_.shape().frames);
    } catch (...) {
      failure_ = std::current_exception();
    }
    present_ = 0;
    ++round_;
    ran_.notify_all();
  }

  BandStreams streams_;
  std::mutex mutex_, solo_;
  std::condition_variable ran_;
  int members_;
  int present_ = 0;
  int64_t round_ = 0;
  std::vector<bool> is_new_;
  std::exception_ptr failure_;
};

/// Holds frames back until they fill its clip, since all clips advance alike. Only a stream's end is padded.
class ClipEstimator final : public GainEstimator {
 public:
  ClipEstimator(Batch& batch, int clip, int bins)
      : batch_(batch), clip_(clip), frames_(batch.streams().shape().frames), bins_(bins) {}

  int frames_at_once() const override { return frames_; }

  void push(std::span<const Complex> spectra, bool is_last, std::vector<Complex>& gains) override {
    for (; !spectra.empty(); spectra = spectra.subspan(bins_)) {
      batch_.streams().put(slot(filled_++), spectra.first(bins_));
      if (filled_ == frames_) estimate(gains);
    }
    if (is_last && filled_ > 0) estimate(gains);
  }

  void reset() override {
    filled_ = 0;
    is_new_ = true;
  }

 private:
  int slot(int frame) const { return clip_ * frames_ + frame; }

  void estimate(std::vector<Complex>& gains) {
    batch_.take_part(clip_, is_new_);
    for (int frame = 0; frame < filled_; ++frame) batch_.streams().write_gains(slot(frame), append(gains, bins_));
    filled_ = 0;
    is_new_ = false;
  }

  Batch& batch_;
  int clip_, frames_, bins_;
  int filled_ = 0;
  bool is_new_ = true;
};

/// A channel of a recording that has several, and so cannot be one clip.
class SoloEstimator final : public GainEstimator {
 public:
  SoloEstimator(std::unique_ptr<GainEstimator> estimator, std::mutex& solo)
      : estimator_(std::move(estimator)), solo_(solo) {}

  int frames_at_once() const override { return estimator_->frames_at_once(); }

  void push(std::span<const Complex> spectra, bool is_last, std::vector<Complex>& gains) override {
    const std::lock_guard lock(solo_);
    estimator_->push(spectra, is_last, gains);
  }

  void reset() override {
    const std::lock_guard lock(solo_);
    estimator_->reset();
  }

 private:
  std::unique_ptr<GainEstimator> estimator_;
  std::mutex& solo_;
};

class Member final : public Denoiser {
 public:
  Member(const Denoiser& denoiser, std::shared_ptr<Batch> batch, int clip)
      : denoiser_(denoiser), batch_(std::move(batch)), clip_(clip) {}
  ~Member() override { batch_->leave(); }

  Framing framing(int rate) const override { return denoiser_.framing(rate); }
  int delay(int rate) const override {
    return denoiser_.delay(rate) + (batch_->streams().shape().frames - 1) * framing(rate).hop;
  }
  GainEstimators start_streams(Backend& backend, const StreamRequest& request) const override {
    const int bins = framing(request.rate).bins();
    if (request.count == 1) {
      return request.each(
          [&] { return restart_after_silence(std::make_unique<ClipEstimator>(*batch_, clip_, bins), bins); });
    }
    const std::lock_guard lock(batch_->solo());
    GainEstimators channels = denoiser_.start_streams(backend, request);
    for (auto& channel : channels) channel = std::make_unique<SoloEstimator>(std::move(channel), batch_->solo());
    return channels;
  }

 private:
  const Denoiser& denoiser_;
  std::shared_ptr<Batch> batch_;
  int clip_;
};

}  // namespace

std::vector<std::unique_ptr<Denoiser>> make_band_batch(const Denoiser& denoiser, BandStreams streams) {
  std::vector<std::unique_ptr<Denoiser>> members(streams.shape().clips);
  const auto batch = std::make_shared<Batch>(std::move(streams));
  for (int clip = 0; auto& member : members) member = std::make_unique<Member>(denoiser, batch, clip++);
  return members;
}

}  // namespace quell
