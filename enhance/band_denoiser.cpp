#include "enhance/band_denoiser.h"

#include <algorithm>
#include <numeric>

#include "nnet/band/band_network.h"

namespace quell {
namespace {

struct BandDenoiser final : Denoiser {
  BandDenoiser(Backend& backend, const Model& model)
      : config(model.config.band), network(backend, config, model.weights) {}

  Framing framing(int rate) const override { return Framing::standard(rate, WindowShape::sqrt_hann); }
  std::unique_ptr<GainEstimator> start_stream(Backend& backend, int rate, int channels) const override;

  BandConfig config;
  BandNetwork network;
};

/// Runs the operations of training's forward pass on the frames as they come.
class BandEstimator final : public GainEstimator {
 public:
  BandEstimator(const BandDenoiser& model, Backend& backend, int bins, int channels)
      : model_(model),
        backend_(backend),
        channels_(channels),
        bins_(bins),
        heard_bins_(std::min(bins, kBandBins)),
        spectra_(backend, kBatchFrames, 2 * kBandBins),
        history_(backend, model.config, 1),
        activations_(backend, model.config, {1, kBatchFrames}, Precision::fp32, BandActivations::Use::inference),
        host_spectra_(kBatchFrames, spectra_.view().stride),
        host_output_(kBatchFrames * kBands, Tensor::stride_for(kBandOutputs)) {}

  void push(std::span<const Complex> spectra, bool /*is_last*/, std::vector<Complex>& gains) override {
    const size_t frame_size = channels_ * bins_;
    while (!spectra.empty()) {
      const auto frames = static_cast<int>(std::min<size_t>(spectra.size() / frame_size, kBatchFrames));
      for (int frame = 0; frame < frames; ++frame, spectra = spectra.subspan(frame_size)) {
        merge_channels(spectra.first(frame_size), host_spectra_.row(frame));
      }
      run_network(frames);
      for (int frame = 0; frame < frames; ++frame) append_gains(frame, gains);
    }
  }

 private:
  static constexpr int kBatchFrames = 32;
  static constexpr int kFirstBinOf6Khz = (kBandBins - 1) * 3 / 4;

  /// The channels' mean power with the phases of the loudest. Their sum could cancel the speech.
  void merge_channels(std::span<const Complex> channels, std::span<float> merged) const {
    const auto add_power = [](float sum, Complex bin) { return sum + power_of(bin.real(), bin.imag()); };
    std::span<const Complex> loudest = channels;
    float highest = 0;
    for (int channel = 0; channel < channels_; ++channel) {
      const auto bins = channels.subspan(channel * bins_, heard_bins_);
      const float power = std::accumulate(bins.begin(), bins.end(), 0.0F, add_power);
      if (power > highest) std::tie(loudest, highest) = std::pair(bins, power);
    }
    for (int bin = 0; bin < heard_bins_; ++bin) {
      float power = 0;
      for (int channel = 0; channel < channels_; ++channel) power = add_power(power, channels[channel * bins_ + bin]);
      const float own = add_power(0, loudest[bin]);
      const float factor = own > 0 ? std::sqrt(power / static_cast<float>(channels_)) / std::sqrt(own) : 0;
      merged[2 * bin] = factor * loudest[bin].real();
      merged[2 * bin + 1] = factor * loudest[bin].imag();
    }
  }

  void run_network(int frames) {
    const TensorView spectra = spectra_.view().first_rows(frames);
    backend_.copy_in(host_spectra_.values().data(), spectra.data, frames * host_spectra_.row(0).size_bytes());
    const TensorView output = activations_.forward(backend_, model_.network.layers(), spectra, {1, frames}, &history_);
    backend_.copy_out(output.data, host_output_.values().data(), output.rows * host_output_.row(0).size_bytes());
  }

  /// Bins above 8 kHz get the mean gain of those from 6 to 8 kHz.
  void append_gains(int frame, std::vector<Complex>& gains) const {
    float high_gains = 0;
    for (int bin = 0; bin < heard_bins_; ++bin) {
      const MaskPlace place(frame, bin);
      const ComplexMask mask(host_output_(place.row, place.col), host_output_(place.row, place.col + 1));
      gains.emplace_back(mask.factor().real, mask.factor().imag);
      if (bin >= kFirstBinOf6Khz) high_gains += mask.gain;
    }
    gains.insert(gains.end(), bins_ - heard_bins_, high_gains / (kBandBins - kFirstBinOf6Khz));
  }

  const BandDenoiser& model_;
  Backend& backend_;
  int channels_;
  int bins_;
  int heard_bins_;  // Those that the network sees. A low rate leaves the rest of its input at zero.

  Tensor spectra_;
  BandHistory history_;
  BandActivations activations_;
  Matrix host_spectra_, host_output_;  // Padded like the tensors.
};

std::unique_ptr<GainEstimator> BandDenoiser::start_stream(Backend& backend, int rate, int channels) const {
  return std::make_unique<BandEstimator>(*this, backend, framing(rate).bins(), channels);
}

}  // namespace

std::unique_ptr<Denoiser> make_band_denoiser(Backend& backend, const Model& model) {
  return std::make_unique<BandDenoiser>(backend, model);
}

}  // namespace quell
