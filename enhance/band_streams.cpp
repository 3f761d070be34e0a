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
      host_output_(shape().rows(), output_.view().stride),
      mask_places_(front_end_.layout().points()) {
  const BandLayout& layout = front_end_.layout();
  for (int band = 0; band < layout.bands(); ++band) {
    for (int mask = 0; mask < layout.masks(); ++mask) {
      const int point = layout.point_masked(band, mask);
      if (point >= 0) mask_places_[point] = band * host_output_.cols() + 2 * mask;
    }
  }
  // Touches the state's pages now, rather than in the first second of a live stream.
  for (int clip = 0; clip < clips; ++clip) forget(clip);
}

void BandStreams::put(int slot, std::span<const Complex> spectrum) {
  const std::span input(reinterpret_cast<Complex*>(host_spectra_.row(slot).data()), front_end_.layout().bins());
  const auto heard = spectrum.first(std::min(spectrum.size(), input.size()));
  std::fill(std::ranges::copy(heard, input.begin()).out, input.end(), 0.0F);
}

void BandStreams::run(int frames, const Turn& turn) {
  const TensorView spectra = spectra_.view().first_rows(shape().clips * frames);
  const TensorView output = output_.view().first_rows(spectra.rows * shape().bands);
  backend_.copy_in(host_spectra_.values().data(), spectra.data, spectra.rows * host_spectra_.row(0).size_bytes());
  TensorView features;
  turn.take(turn_steps() - 1, [&] { features = front_end_.run(spectra); });
  pass_.run(features, output, {}, turn);
  backend_.wait();  // Rather than inside a copy to unpinned memory, which may hold up a GPU's other threads.
  backend_.copy_out(output.data, host_output_.values().data(), output.rows * host_output_.row(0).size_bytes());
}

void BandStreams::write_gains(int slot, std::span<Complex> gains) const {
  const BandLayout& layout = front_end_.layout();
  const int bins = static_cast<int>(gains.size()), fine = layout.fine_points();
  const float* outputs = host_output_.row(slot * layout.bands()).data();
  // In passes without branches, which are vectorised.
  float real[BandLayout::kMostPoints], imag[BandLayout::kMostPoints];
  for (int point = 0; point < layout.points(); ++point) {
    real[point] = outputs[mask_places_[point]];
    imag[point] = outputs[mask_places_[point] + 1];
  }
  for (int point = 0; point < fine; ++point) {
    const Bin factor = ComplexMask(real[point], imag[point]).factor();
    real[point] = factor.real;
    imag[point] = factor.imag;
  }
  for (int point = fine; point < layout.points(); ++point) {
    real[point] = ComplexMask(real[point]).gain;
    imag[point] = 0;
  }
  for (int bin = 0; bin < std::min(fine, bins); ++bin) gains[bin] = {real[bin], imag[bin]};
  for (int point = fine - 1; point < layout.points(); ++point) {
    for (int bin = layout.first_bin(point); bin < std::min(layout.end_bin(point), bins); ++bin)
      gains[bin] = {real[point], imag[point]};
  }
  if (bins <= layout.bins()) return;
  float high_gains = 0;
  for (int bin = first_high_bin(layout); bin < layout.bins(); ++bin) high_gains += gains[bin].real();
  std::ranges::fill(gains.subspan(layout.bins()),
                    high_gains / static_cast<float>(layout.bins() - first_high_bin(layout)));
}

void BandStreams::follow(const BandStreams& leader) {
  front_end_.follow(leader.front_end_);
  pass_.follow(leader.pass_);
}

void BandStreams::forget(int clip) {
  front_end_.forget(clip, 1);
  pass_.forget(clip);
}

}  // namespace quell
