#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "features/fft.h"
#include "nnet/backend.h"
#include "nnet/model.h"

namespace quell {

/// One channel's state in a denoiser. It turns spectra into a gain for each bin.
class GainEstimator {
 public:
  virtual ~GainEstimator() = default;

  /// How many frames at a time it works best with.
  virtual int frames_at_once() const { return 256; }
  /// Takes the spectra of the next frames, and appends to `gains` those of every frame that it now knows enough about:
  /// at the end of the stream, all that are left.
  virtual void push(std::span<const Complex> spectra, bool is_last, std::vector<Complex>& gains) = 0;
  /// Starts a new stream.
  virtual void reset() = 0;
};

/// Makes room for `count` more gains, and returns it.
inline std::span<Complex> append(std::vector<Complex>& gains, size_t count) {
  gains.resize(gains.size() + count);
  return std::span(gains).last(count);
}

using GainEstimators = std::vector<std::unique_ptr<GainEstimator>>;

/// Streams that one thread feeds side by side.
struct StreamRequest {
  int rate = 0;
  int count = 1;
  int most_frames = 1;  ///< That each gets at a time.

  GainEstimators each(FunctionRef<std::unique_ptr<GainEstimator>()> make) const {
    GainEstimators estimators(count);
    for (auto& estimator : estimators) estimator = make();
    return estimators;
  }
};

/// A model that is ready to run on one device. It never changes, so streams on any threads may share it.
class Denoiser {
 public:
  virtual ~Denoiser() = default;

  /// For audio at `rate`. If the framing has another rate, the audio must be resampled to that.
  virtual Framing framing(int rate) const = 0;
  /// The longest that a sample waits, in samples at the framing's rate.
  virtual int delay(int rate) const { return framing(rate).frame; }
  /// Throws a UsageError that says why, if it is no use for live audio.
  virtual void require_causal() const {}
  /// `backend` is the calling thread's, on the denoiser's device.
  virtual GainEstimators start_streams(Backend& backend, const StreamRequest& request) const = 0;
  /// Denoisers for as many threads, each with one recording at a time, whose frames go through the network together on
  /// `backend`. Each waits for the frames of the others until those are destroyed. Empty if the model has no such way.
  virtual std::vector<std::unique_ptr<Denoiser>> batch(Backend& /*backend*/, int /*streams*/) const { return {}; }
};

std::unique_ptr<Denoiser> make_denoiser(Backend& backend, const Model& model);

}  // namespace quell
