#pragma once

#include <functional>
#include <map>
#include <vector>

#include "nnet/band/band_config.h"
#include "nnet/buffer.h"
#include "nnet/tensor.h"
#include "nnet/weights.h"

namespace quell {

/// A view of each of a band network's arrays, or of their gradients.
struct BandLayers {
  struct Block {
    TimeHalf time;
    BandHalf band;
  };

  /// `find` takes a name from `BandConfig::arrays`.
  BandLayers(const BandConfig& config, const std::function<TensorView(const std::string&)>& find);

  DenseLayer first;
  TensorView embedding;
  std::vector<Block> blocks;
  TensorView norm;
  DenseLayer last;
};

/// A band network's weights on a device. They never change, so any number of streams may share them.
class BandNetwork {
 public:
  BandNetwork(Backend& backend, const BandConfig& config, const Weights& weights,
              Precision precision = Precision::fp32);

  const BandLayers& layers() const { return layers_; }

 private:
  std::map<std::string, Tensor> tensors_;
  BandLayers layers_;
};

/// All that a band network remembers of `clips` streams that advance together.
struct BandHistory {
  BandHistory(Backend& backend, const BandConfig& config, int clips, Precision precision = Precision::fp32);

  /// Starts a new stream in the place of one clip.
  void forget(Backend& backend, int clip) const;

  Buffer<FeatureMemory> features;
  std::vector<Tensor> hidden;  ///< For each block.
  int64_t frames = 0;
};

/// The values that flow through a band network for one batch, in training or in a stream.
class BandActivations {
 public:
  /// Training keeps the input of every half; inference needs only the latest.
  enum class Use { inference, training };

  BandActivations(Backend& backend, const BandConfig& config, ClipShape largest, Precision precision, Use use);

  /// Gives the fp32 outputs of each band. Without a `history`, each clip is a stream of its own.
  TensorView forward(Backend& backend, const BandLayers& layers, TensorView spectra, ClipShape shape,
                     BandHistory* history = nullptr) const;

  // What `forward` leaves for the backward pass.
  const float* frame_powers() const { return powers_.data(); }
  TensorView features() const { return features_; }
  /// Halves count from 0, and one past the last is the final norm.
  TensorView input_of(int half) const { return values_[half % values_.size()]; }
  /// Its `normed` holds the last layer's input.
  HalfScratch scratch(int rows) const;

 private:
  BandLayout layout_;
  Buffer<float> powers_;
  Buffer<FrameLevel> levels_;
  Tensor trends_, features_;
  std::vector<Tensor> values_;
  Tensor normed_, narrow_, hidden_, wide_, wide_error_;
  Tensor output_;
};

}  // namespace quell
