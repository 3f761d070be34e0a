#include "enhance/band_streams.h"

#include <algorithm>

namespace quell {

BandStreams::BandStreams(Backend& backend, const ModelConfig& config, const Network& network, int clips,
                         int most_frames)
    : backend_(backend),
      front_end_(backend, config.band, config.framing(), clips, most_frames),
      pass_(backend, network, clips, most_frames),
      spectra_(backend, shape().all_frames(), 2 * front_end_.layout().bins()),
      output_(backend, shape().rows(), front_end_.layout().outputs()),
      host_spectra_(shape().all_frames(), spectra_.view().stride),
      host_output_(shape().rows(), output_.view().stride) {
  // Touches the state's pages now, rather than in the first second of a live stream.
  for (int clip = 0; clip < clips; ++clip) forget(clip);
}

void BandStreams::put(int slot, std::span<const Complex> spectrum) {
  const std::span input(reinterpret_cast<Complex*>(host_spectra_.row(slot).data()), front_end_.layout().bins());
  const auto heard = spectrum.first(std::min(spectrum.size(), input.size()));
  std::fill(std::ranges::copy(heard, input.begin()).out, input.end(), 0.0F);
}

void BandStreams::run(int frames) {
  const TensorView spectra = spectra_.view().first_rows(shape().clips * frames);
  const TensorView output = output_.view().first_rows(spectra.rows * shape().bands);
  backend_.copy_in(host_spectra_.values().data(), spectra.data, spectra.rows * host_spectra_.row(0).size_bytes());
  pass_.run(front_end_.run(spectra), output);
  backend_.wait();  // Rather than inside a copy to unpinned memory, which may hold up a GPU's other threads.
  backend_.copy_out(output.data, host_output_.values().data(), output.rows * host_output_.row(0).size_bytes());
}

void BandStreams::append_gains(int slot, int bins, std::vector<Complex>& gains) const {
  const BandLayout& layout = front_end_.layout();
  gains.resize(gains.size() + bins);
  const auto added = std::span(gains).last(bins);
  for (int band = 0; band < layout.bands(); ++band) {
    const float* outputs = host_output_.row(slot * layout.bands() + band).data();
    for (int mask = 0; mask < layout.masks(); ++mask) {
      const int point = layout.point_masked(band, mask);
      if (point < 0 || layout.first_bin(point) >= bins) continue;
      const Bin factor = layout.mask_at(point, outputs + 2 * mask).factor();
      std::fill(added.begin() + layout.first_bin(point), added.begin() + std::min(layout.end_bin(point), bins),
                Complex(factor.real, factor.imag));
    }
  }
  if (bins <= layout.bins()) return;
  float high_gains = 0;
  for (int bin = first_high_bin(layout); bin < layout.bins(); ++bin) high_gains += added[bin].real();
  std::ranges::fill(added.subspan(layout.bins()),
                    high_gains / static_cast<float>(layout.bins() - first_high_bin(layout)));
}

void BandStreams::forget(int clip) {
  front_end_.forget(clip, 1);
  pass_.forget(clip);
}

}  // namespace quell
