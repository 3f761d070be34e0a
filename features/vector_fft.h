#pragma once

#include <span>
#include <vector>

#include "features/fft.h"

namespace quell {

/// RealFft in vector instructions, for the sizes that frames have. KissFFT, which is scalar, would take a tenth of the
/// time of a band model at 48 kHz.
///
/// Pairs of samples are one complex value, and those are laid out as a grid. The columns are transformed side by side,
/// one in each lane; then the grid is turned by twiddle factors and transposed, and its columns are transformed again.
struct VectorFft {
  /// Complex values with their parts apart.
  struct Planes {
    /// Aligned, since a vector that lies across two cache lines costs twice as much.
    struct alignas(64) Line {
      float values[16];
    };
    using Plane = std::vector<Line>;

    static float* floats(Plane& plane) { return reinterpret_cast<float*>(plane.data()); }

    explicit Planes(size_t size = 0) : real(size / 16 + 1), imag(real) {}
    Plane real, imag;
  };

  /// One of Stockham's passes, whose butterflies are small matrices with the twiddle factors multiplied in.
  struct Pass {
    int radix;
    std::vector<Complex> butterflies;
  };

  struct Grid {
    Grid(int height, int width);
    int rows, cols;
    int stride;  ///< Whole vectors.
    std::vector<Pass> passes;
  };

  static bool takes(int size);
  explicit VectorFft(int size);

  void forward(std::span<const float> samples, std::span<Complex> spectrum);
  void inverse(std::span<const Complex> spectrum, std::span<float> samples);

  Grid first, second;
  Planes twiddles;   ///< Laid out as the first grid.
  Planes unpacking;  ///< Tell the even samples' spectrum from the odd ones'.
  Planes values, spare;
};

}  // namespace quell
