#include "enhance/band_streams.h"

#include <algorithm>
#include <numeric>

namespace quell {
namespace {

/// The channels' mean power with the phases of the loudest. Their sum could cancel the speech.
void merge_channels(std::span<const Complex> spectra, size_t bins, std::span<Complex> merged) {
  const auto add_power = [](float sum, Complex bin) { return sum + power_of(bin.real(), bin.imag()); };
  const size_t channels = spectra.size() / bins;
  std::span<const Complex> loudest = spectra;
  float highest = 0;
  for (size_t channel = 0; channel < channels; ++channel) {
    const auto heard = spectra.subspan(channel * bins, merged.size());
    const float power = std::accumulate(heard.begin(), heard.end(), 0.0F, add_power);
    if (power > highest) std::tie(loudest, highest) = std::pair(heard, power);
  }
  for (size_t bin = 0; bin < merged.size(); ++bin) {
    float power = 0;
    for (size_t channel = 0; channel < channels; ++channel) power = add_power(power, spectra[channel * bins + bin]);
    const float own = add_power(0, loudest[bin]);
    merged[bin] = loudest[bin] * (own > 0 ? std::sqrt(power / static_cast<float>(channels)) / std::sqrt(own) : 0);
  }
}

}  // namespace

BandStreams::BandStreams(Backend& backend, const BandConfig& config, const BandNetwork& network, ClipShape shape)
    : backend_(backend),
      network_(network),
      layout_(config.layout()),
      shape_(shape),
      spectra_(backend, shape.all_frames(), 2 * kBandBins),
      history_(backend, config, shape.clips),
      activations_(backend, config, shape, Precision::fp32, BandActivations::Use::inference),
      host_spectra_(shape.all_frames(), spectra_.view().stride),
      host_output_(shape.rows(), Tensor::stride_for(layout_.outputs())) {
  // Touches the history's pages now, rather than in the first second of a live stream.
  for (int clip = 0; clip < shape.clips; ++clip) forget(clip);
}

void BandStreams::put(int slot, std::span<const Complex> channels, int bins) {
  const std::span input(reinterpret_cast<Complex*>(host_spectra_.row(slot).data()), kBandBins);
  const auto heard = input.first(std::min(bins, kBandBins));
  if (std::ssize(channels) == bins) {
    std::copy_n(channels.begin(), heard.size(), heard.begin());
  } else {
    merge_channels(channels, bins, heard);
  }
  std::ranges::fill(input.subspan(heard.size()), 0.0F);
}

void BandStreams::run(int frames) {
  const ClipShape shape{shape_.clips, frames};
  const TensorView spectra = spectra_.view().first_rows(shape.all_frames());
  backend_.copy_in(host_spectra_.values().data(), spectra.data, spectra.rows * host_spectra_.row(0).size_bytes());
  const TensorView output = activations_.forward(backend_, network_.layers(), spectra, shape, &history_);
  backend_.wait();  // Rather than inside a copy to unpinned memory, which may hold up a GPU's other threads.
  backend_.copy_out(output.data, host_output_.values().data(), output.rows * host_output_.row(0).size_bytes());
}

void BandStreams::append_gains(int slot, int bins, std::vector<Complex>& gains) const {
  const int heard = std::min(bins, kBandBins);
  const size_t first = gains.size();
  gains.resize(first + bins);
  const auto added = std::span(gains).subspan(first);
  float high_gains = 0;
  for (int bin = 0; bin < heard; ++bin) {
    const MaskPlace place = layout_.mask_of(slot, bin);
    const ComplexMask mask(host_output_(place.row, place.col), host_output_(place.row, place.col + 1));
    added[bin] = {mask.factor().real, mask.factor().imag};
    if (bin >= kFirstBinOf6Khz) high_gains += mask.gain;
  }
  std::ranges::fill(added.subspan(heard), Complex(high_gains / (kBandBins - kFirstBinOf6Khz)));
}

}  // namespace quell
