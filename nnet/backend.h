#pragma once

#include <functional>
#include <memory>
#include <span>

#include "nnet/activation.h"
#include "nnet/dropout.h"
#include "nnet/graph/fused_layer.h"
#include "nnet/tensor_view.h"
#include "nnet/window.h"

namespace quell {

struct BandFeatures;
struct Operation;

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
/// memory unless they are named `host`.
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
  virtual DeviceMemory pack(TensorView /*weights*/, Packing /*packing*/) { return {}; }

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

  /// The two together, which a back end may do in one kernel.
  virtual void dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) {
    multiply_nt(input, layer.weights, output);
    activate(output, layer.bias, layer.activation, dropout);
  }

  virtual void band_features(const BandFeatures& job) = 0;

  /// One operation of a graph, at any shape.
  virtual void forward(const Operation& operation, const OpCall& call) = 0;
  virtual Fusion fuse(const FusionRequest& request) = 0;
};

}  // namespace quell
