#pragma once

#include "features/fft.h"
#include "nnet/band/band_network.h"

namespace quell {

/// Bins above 8 kHz get the mean gain of those from 6 to 8 kHz.
inline constexpr int kFirstBinOf6Khz = (kBandBins - 1) * 3 / 4;

/// Streams that go through a band network together, each as one clip, with their spectra at any rate. A `slot` is a
/// frame of the batch, counted clip after clip. Different threads may fill and read different slots between runs.
class BandStreams {
 public:
  BandStreams(Backend& backend, const BandConfig& config, const BandNetwork& network, ClipShape shape);

  ClipShape shape() const { return shape_; }

  /// `channels` holds a spectrum of `bins` for each.
  void put(int slot, std::span<const Complex> channels, int bins);
  /// Runs the operations of training's forward pass on `frames` of each clip: all of them, unless there is one clip.
  void run(int frames);
  void append_gains(int slot, int bins, std::vector<Complex>& gains) const;
  /// Starts a new stream in the place of one clip.
  void forget(int clip) { history_.forget(backend_, clip); }

 private:
  Backend& backend_;
  const BandNetwork& network_;
  BandLayout layout_;
  ClipShape shape_;
  Tensor spectra_;
  BandHistory history_;
  BandActivations activations_;
  Matrix host_spectra_, host_output_;  ///< Padded like the tensors.
};

}  // namespace quell
