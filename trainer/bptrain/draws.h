#pragma once

#include <array>
#include <span>
#include <vector>

#include "trainer/bptrain/arguments.h"
#include "trainer/bptrain/wts_file.h"

namespace quell {

/// The random choices of one call of BPtrain, from the C library's 48-bit generator. They share one sequence, so the
/// weights, if they are drawn at all, come first.
class BptrainDraws {
 public:
  explicit BptrainDraws(int64_t seed);

  DenseWeights weights(const BptrainArguments& arguments);
  /// The chunks in a random order, each shuffled and cut to whole bunches.
  std::vector<Window> order(std::span<const Window> samples, int64_t chunk_size, int bunch_size);

 private:
  Matrix uniform(int rows, int cols, BptrainArguments::Interval interval);
  std::vector<int64_t> permutation(int64_t count);

  std::array<unsigned short, 3> state_;
};

}  // namespace quell
