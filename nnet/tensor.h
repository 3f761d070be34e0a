#pragma once

#include "base/matrix.h"
#include "nnet/backend.h"

namespace quell {

/// A padded matrix in a device's memory, which starts as zeros and frees itself.
class Tensor {
 public:
  Tensor() = default;
  Tensor(Backend& backend, int rows, int cols, Precision precision = Precision::fp32);
  Tensor(Backend& backend, const Matrix& values, Precision precision = Precision::fp32);

  /// Long rows start on a cache line in either precision; short ones would waste too much on that.
  static int stride_for(int cols) { return round_up(cols, cols > 64 ? 64 : 16); }

  /// Speeds up the products that take it as their weights. It must not change from now on.
  void pack(Backend& backend, Packing packing);
  void clear(Backend& backend, int first_row, int rows) const;

  const TensorView& view() const { return view_; }
  operator TensorView() const { return view_; }

 private:
  DeviceMemory memory_, packed_;
  TensorView view_;
};

void upload(Backend& backend, const Matrix& values, TensorView tensor);
Matrix download(Backend& backend, TensorView tensor);

}  // namespace quell
