#pragma once

#include <map>
#include <vector>

#include "nnet/tensor.h"

namespace quell {

/// Tensors that one layer after another uses for its inside.
class ScratchPool {
 public:
  ScratchPool(Backend& backend, int rows, Precision precision)
      : backend_(backend), rows_(rows), precision_(precision) {}

  /// One that has not been taken since the last `release`.
  TensorView take(int cols) {
    Shelf& shelf = shelves_[cols];
    if (shelf.taken == shelf.tensors.size()) shelf.tensors.emplace_back(backend_, rows_, cols, precision_);
    return shelf.tensors[shelf.taken++];
  }

  void release() {
    for (auto& [cols, shelf] : shelves_) shelf.taken = 0;
  }

 private:
  struct Shelf {
    std::vector<Tensor> tensors;
    size_t taken = 0;
  };

  Backend& backend_;
  int rows_;
  Precision precision_;
  std::map<int, Shelf> shelves_;
};

}  // namespace quell
