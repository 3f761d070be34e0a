#pragma once

#include "gpu/queue.h"
#include "nnet/tensor_view.h"

namespace quell::gpu {

/// A gradient as `count` terms, each written by one part of a kernel.
struct Terms {
  TensorView total;
  void* values = nullptr;
  int count = 0;
  Precision precision = Precision::fp32;

  QUELL_HOST_DEVICE int stride() const { return round_up(total.cols, 32); }
  QUELL_HOST_DEVICE int size() const { return total.rows * stride(); }
  template <class T = float>
  QUELL_HOST_DEVICE T* term(int index) const {
    return static_cast<T*>(values) + int64_t{index} * size();
  }
};

/// Lays out the terms of several gradients in a queue's workspace, and adds them up in a fixed order.
class PartialGradients {
 public:
  explicit PartialGradients(const Queue& queue) : queue_(queue) {}

  Terms add(const TensorView& total, int count, Precision precision = Precision::fp32);
  /// Follows the kernel that writes the terms.
  void sum() const;

  struct List {
    static constexpr int kMost = 8;
    Terms terms[kMost];
    int count = 0;
  };

 private:
  Queue queue_;
  List list_;
  size_t used_bytes_ = 0;
};

}  // namespace quell::gpu
