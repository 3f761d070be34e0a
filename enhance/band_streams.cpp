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
      gains_(front_end_.layout(), host_output_.cols()) {
  // Touches the state's pages now, rather than in the first second of a live stream.
  for (int clip = 0; clip < clips; ++clip) forget(clip);
}

void BandStreams::put(int slot, std::span<const Complex> spectrum) {
  const std::span input(reinterpret_cast<Complex*>(host_spectra_.row(slot).data()), front_end_.layout().bins());
  const auto heard = spectrum.first(std::min(spectrum.size(), input.size()));
  std::fill(std::copy(heard.begin(), heard.end(), input.begin()), input.end(), 0.0F);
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
  gains_.write(host_output_.row(slot * shape().bands).data(), gains);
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
