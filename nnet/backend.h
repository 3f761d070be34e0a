#pragma once

#include <functional>
#include <memory>
#include <span>

#include "nnet/activation.h"
#include "nnet/band/features.h"
#include "nnet/dropout.h"
#include "nnet/tensor_view.h"
#include "nnet/window.h"

namespace quell {

/// Memory on a device. Any back end of that device may use it.
using DeviceMemory = std::unique_ptr<void, std::function<void(void*)>>;

/// A fully connected layer: activation(input * weights' + bias).
struct DenseLayer {
  TensorView weights;  ///< Outputs by inputs.
  TensorView bias;     ///< One row, always fp32.
  Activation activation = Activation::linear;
};

/// One thread's way to compute on a device: memory and the forward operations.
///
/// Operations run in the order of the calls, perhaps after they return. Spans and pointers are into the device's
/// memory unless they are named `host`. The pure virtual operations are the primitives, which take any shape. The
/// others are defined by primitives, and a back end may replace them with a fused kernel for the shapes it knows.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Filled with zeros. Throws an Error that gives the sizes if the device has too little left.
  virtual DeviceMemory allocate(size_t bytes) = 0;
  /// `host` may be changed as soon as this returns.
  virtual void copy_in(const void* host, void* to, size_t bytes) = 0;
  /// Waits for earlier operations and for the copy.
  virtual void copy_out(const void* from, void* host, size_t bytes) = 0;
  virtual void clear(void* memory, size_t bytes) = 0;
  virtual void wait() = 0;

  /// How many frames of a stream keep the device busy.
  virtual int frames_at_once() const { return 1024; }
  /// A copy of weights that never change, for `TensorView::packed`; null if the products would be no faster.
  virtual DeviceMemory pack(TensorView /*weights*/) { return {}; }

  /// Copies between tensors of one shape, rounding to the precision of `to`.
  virtual void convert(TensorView from, TensorView to) = 0;
  /// Fills each row of `batch` with a window, then applies `dropout`.
  virtual void gather_windows(const WindowSource& source, const Dropout& dropout, TensorView batch) = 0;
  /// The mean row of each segment, summed in double. `values` and `means` are unpadded rows of `cols` values.
  virtual void segment_means(const float* values, int cols, std::span<const Segment> segments, float* means) = 0;
  /// c = a * b'. `c` has the operands' precision, or fp32.
  virtual void multiply_nt(TensorView a, TensorView b, TensorView c) = 0;
  /// x = dropout(activation(x + bias))
  virtual void activate(TensorView x, TensorView bias, Activation activation, const Dropout& dropout) = 0;

  // The band network's primitives. Apart from spectra, their tensors hold whole frames of bands.

  /// The mean power of the bins of each spectrum.
  virtual void frame_powers(TensorView spectra, float* powers) = 0;
  virtual void band_features(const BandFeatures& job) = 0;
  /// y += addend, whose rows repeat if they are fewer.
  virtual void add_rows(TensorView addend, TensorView y) = 0;
  virtual void rms_norm(TensorView x, TensorView gain, TensorView y) = 0;
  /// The half's filters along time, with their bias and ReLU. Also brings the history up to date.
  virtual void apply_taps(TensorView hidden, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                          TensorView result) = 0;
  /// gated = a * (1 + mix * silu(b)), where `hidden` holds a and b side by side.
  virtual void gate(TensorView hidden, TensorView mix, TensorView gated) = 0;

  virtual void dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) {
    multiply_nt(input, layer.weights, output);
    activate(output, layer.bias, layer.activation, dropout);
  }

  /// `y` is not `x`.
  virtual void time_half(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                         const HalfScratch& scratch, TensorView y);
  virtual void band_half(TensorView x, const BandHalf& half, const HalfScratch& scratch, TensorView y);

 protected:
  // A half up to the input of its last layer, which these leave in `scratch.wide` and in `scratch.narrow`.
  void time_inside(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                   const HalfScratch& scratch);
  void band_inside(TensorView x, const BandHalf& half, const HalfScratch& scratch);
};

}  // namespace quell
