#include "enhance/band_denoiser.h"

#include <algorithm>

#include "enhance/band_batch.h"
#include "enhance/silence.h"

namespace quell {
namespace {

/// Runs the network on the frames as they come.
class BandEstimator final : public GainEstimator {
 public:
  BandEstimator(BandStreams stream, int bins, int channels)
      : stream_(std::move(stream)), bins_(bins), frame_size_(bins * channels) {}

  int frames_at_once() const override { return stream_.shape().frames; }

  void push(std::span<const Complex> spectra, bool /*is_last*/, std::vector<Complex>& gains) override {
    while (!spectra.empty()) {
      const auto frames = static_cast<int>(std::min<size_t>(spectra.size() / frame_size_, frames_at_once()));
      for (int frame = 0; frame < frames; ++frame, spectra = spectra.subspan(frame_size_)) {
        stream_.put(frame, spectra.first(frame_size_), bins_);
      }
      stream_.run(frames);
      for (int frame = 0; frame < frames; ++frame) stream_.append_gains(frame, bins_, gains);
    }
  }

  void reset() override { stream_.forget(0); }

 private:
  BandStreams stream_;
  int bins_, frame_size_;
};

class BandDenoiser final : public Denoiser {
 public:
  BandDenoiser(Backend& backend, const Model& model)
      : config_(model.config.band), network_(backend, config_, model.weights) {}

  Framing framing(int rate) const override { return Framing::standard(rate, WindowShape::sqrt_hann); }

  std::unique_ptr<GainEstimator> start_stream(Backend& backend, int rate, int channels) const override {
    const int bins = framing(rate).bins();
    BandStreams stream(backend, config_, network_, {1, backend.frames_at_once()});
    return restart_after_silence(std::make_unique<BandEstimator>(std::move(stream), bins, channels), bins, channels);
  }

  std::vector<std::unique_ptr<Denoiser>> batch(Backend& backend, int streams) const override {
    // A second: each stream's end wastes half of it.
    constexpr int kFrames = 64;
    return make_band_batch(*this, BandStreams(backend, config_, network_, {streams, kFrames}));
  }

 private:
  BandConfig config_;
  BandNetwork network_;
};

}  // namespace

std::unique_ptr<Denoiser> make_band_denoiser(Backend& backend, const Model& model) {
  return std::make_unique<BandDenoiser>(backend, model);
}

}  // namespace quell
