#include "features/vector_fft.h"

#include <numbers>

#include "base/arithmetic.h"

namespace quell {
namespace {

constexpr int kWidestVector = 16;

/// exp(-2 pi i turns)
Complex root(double turns) { return Complex(std::polar(1.0, -2 * std::numbers::pi * turns)); }

/// The height of the grid that needs the least padding, both ways round.
int best_height(int count) {
  const auto padded = [count](int rows) {
    return rows * round_up(count / rows, kWidestVector) + count / rows * round_up(rows, kWidestVector);
  };
  int best = 1;
  for (int rows = 2; rows * rows <= count; ++rows) {
    if (count % rows == 0 && padded(rows) <= padded(best)) best = rows;
  }
  return best;
}

void set(VectorFft::Planes& planes, int index, Complex value) {
  VectorFft::Planes::floats(planes.real)[index] = value.real();
  VectorFft::Planes::floats(planes.imag)[index] = value.imag();
}

}  // namespace

VectorFft::Grid::Grid(int height, int width) : rows(height), cols(width), stride(round_up(width, kWidestVector)) {
  int length = rows;
  for (const int radix : {4, 2, 3, 5}) {
    for (; length % radix == 0; length /= radix) {
      Pass& pass = passes.emplace_back(Pass{radix});
      for (int i = 0; i < length * radix; ++i) {
        const int input = i % radix;
        const int output = i / radix % radix;
        const int butterfly = i / radix / radix;
        pass.butterflies.push_back(root(1.0 * input * output / radix + 1.0 * butterfly * output / length));
      }
    }
  }
}

bool VectorFft::takes(int size) { return size >= 256 && size <= 8192 && RealFft::next_fast_size(size) == size; }

VectorFft::VectorFft(int size)
    : first(best_height(size / 2), size / 2 / best_height(size / 2)),
      second(first.cols, first.rows),
      twiddles(first.rows * first.stride),
      unpacking(size / 2 + 1),
      values(std::max(first.rows * first.stride, second.rows * second.stride) + 1),
      spare(values) {
  for (int row = 0; row < first.rows; ++row) {
    for (int col = 0; col < first.cols; ++col) set(twiddles, row * first.stride + col, root(2.0 * row * col / size));
  }
  for (int bin = 0; bin <= size / 2; ++bin) set(unpacking, bin, root(0.25 + 1.0 * bin / size));
}

}  // namespace quell
