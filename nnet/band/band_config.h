#pragma once

#include <string>
#include <vector>

#include "base/settings.h"
#include "nnet/band/band_layout.h"

namespace quell {

/// One array of the band network, under the name that PyTorch would give it.
struct BandArray {
  enum class Role {
    weights,    ///< Of a fully connected layer.
    bias,       ///< Or anything else that starts at zero.
    gain,       ///< Of a norm.
    taps,       ///< Of the filters along time.
    mix,        ///< Across the bands.
    embedding,  ///< Tells each band which it is.
  };

  std::string name;
  std::vector<int64_t> shape;
  Role role = Role::weights;

  /// Whether it is the operand of a product, and so has the activations' precision.
  bool is_operand() const { return role == Role::weights || role == Role::mix; }
};

/// The band network: blocks that filter each of 32 bands along time and then mix the bands, for a complex mask.
struct BandConfig {
  int width = 64;
  int depth = 6;
  BandSpacing spacing = BandSpacing::even;

  void declare(Settings& settings);
  /// Throws a UsageError if no network has this shape.
  void validate() const;

  /// Dilations double up to 32 and then start again.
  static int dilation(int block) { return 1 << block % 6; }
  BandLayout layout() const { return BandLayout(spacing); }
  std::vector<BandArray> arrays() const;
};

}  // namespace quell
