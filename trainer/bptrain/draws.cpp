#include "trainer/bptrain/draws.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace quell {

// The state that POSIX gives for srand48. With it, erand48 and nrand48 are drand48 and lrand48 without a global.
BptrainDraws::BptrainDraws(int64_t seed)
    : state_{0x330E, static_cast<unsigned short>(seed), static_cast<unsigned short>(seed >> 16)} {}

DenseWeights BptrainDraws::weights(const BptrainArguments& arguments) {
  DenseWeights network;
  const std::vector<int>& sizes = arguments.layersizes;
  for (size_t layer = 1; layer < sizes.size(); ++layer) {
    const Matrix by_input = uniform(sizes[layer - 1], sizes[layer], arguments.initial_weights);
    network.add_layer(by_input, uniform(1, sizes[layer], arguments.initial_biases));
  }
  return network;
}

std::vector<Window> BptrainDraws::order(std::span<const Window> samples, int64_t chunk_size, int bunch_size) {
  std::vector<Window> result;
  result.reserve(samples.size());
  for (const int64_t chunk : permutation(divide_up(std::ssize(samples), chunk_size))) {
    const int64_t first = chunk * chunk_size;
    const int64_t count = std::min(chunk_size, std::ssize(samples) - first);
    const int64_t start = std::ssize(result);
    result.resize(start + count);
    for (int64_t sample = first; const int64_t place : permutation(count)) result[start + place] = samples[sample++];
    result.resize(start + count / bunch_size * bunch_size);
  }
  return result;
}

Matrix BptrainDraws::uniform(int rows, int cols, BptrainArguments::Interval interval) {
  Matrix matrix(rows, cols);
  for (float& value : matrix.values()) {
    value = static_cast<float>(interval.min + erand48(state_.data()) * (interval.max - interval.min));
  }
  return matrix;
}

std::vector<int64_t> BptrainDraws::permutation(int64_t count) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t left = count; left > 1; --left) std::swap(order[nrand48(state_.data()) % left], order[left - 1]);
  return order;
}

}  // namespace quell
