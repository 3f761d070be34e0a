#include "enhance/band_denoiser.h"

#include "enhance/band_batch.h"
#include "enhance/band_causal.h"
#include "enhance/band_pieces.h"
#include "enhance/silence.h"

namespace quell {

namespace {

class BandDenoiser final : public Denoiser {
 public:
  BandDenoiser(Backend& backend, const Model& model)
      : config_(model.config),
        network_(backend, config_.graph(), model.weights, Precision::fp32,
                 config_.band.int8 ? Packing::int8 : Packing::exact) {}

  Framing framing(int rate) const override { return config_.framing().at_rate(rate); }

  int delay(int rate) const override {
    return framing(rate).frame + (looks_ahead() ? pieces().frames : 0) * framing(rate).hop;
  }

  void require_causal() const override { network_.graph().require_causal(); }

  GainEstimators start_streams(Backend& backend, const StreamRequest& request) const override {
    const int bins = framing(request.rate).bins();
    if (looks_ahead()) {
      const auto shared = std::make_shared<BandStreams>(backend, config_, network_, 1, pieces().frames);
      return request.each([&] { return restart_after_silence(estimate_in_pieces(shared, pieces(), bins), bins); });
    }
    return request.each([&] {
      return restart_after_silence(estimate_causally(backend, config_, network_, request.most_frames, bins), bins);
    });
  }

  std::vector<std::unique_ptr<Denoiser>> batch(Backend& backend, int streams) const override {
    if (looks_ahead()) return {};
    // A second: each stream's end wastes half of it.
    constexpr int kFrames = 64;
    return make_band_batch(*this, BandStreams(backend, config_, network_, streams, kFrames));
  }

 private:
  bool looks_ahead() const { return network_.graph().first_to_look_ahead() != nullptr; }
  Pieces pieces() const { return Pieces(config_.framing()); }

  ModelConfig config_;
  Network network_;
};

}  // namespace

std::unique_ptr<Denoiser> make_band_denoiser(Backend& backend, const Model& model) {
  return std::make_unique<BandDenoiser>(backend, model);
}

}  // namespace quell
