#pragma once

#include <vector>

#include "features/fft.h"
#include "nnet/band/band_front_end.h"
#include "nnet/cpu/band_gains.h"
#include "nnet/graph/forward_pass.h"
#include "nnet/model.h"

namespace quell {

/// Streams that go through a band network together, each as one clip, with their spectra at any rate. A `slot` is a
/// frame of the batch, counted clip after clip. Different threads may fill and read different slots between runs.
class BandStreams {
 public:
  BandStreams(Backend& backend, const ModelConfig& config, const Network& network, int clips, int most_frames);

  ClipShape shape() const { return pass_.largest(); }

  void put(int slot, std::span<const Complex> spectrum);
  /// Runs the operations of training's forward pass on `frames` of each clip: all of them, unless there is one clip.
  void run(int frames, const Turn& turn = {});
  /// One for each bin of the spectrum that was put.
  void write_gains(int slot, std::span<Complex> gains) const;
  /// From now on it works on the streams of `leader`, so that two threads can take turns at them. A turn counts frames.
  void follow(const BandStreams& leader);
  size_t turn_steps() const { return pass_.stages().size() + 1; }
  /// Starts a new stream in the place of one clip.
  void forget(int clip);

 private:
  Backend& backend_;
  BandFrontEnd front_end_;
  ForwardPass pass_;
  Tensor spectra_, output_;
  Matrix host_spectra_, host_output_;  ///< Padded like the tensors.
  cpu::BandGains gains_;
};

}  // namespace quell
