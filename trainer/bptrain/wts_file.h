#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "trainer/dense/dense_learner.h"

namespace quell {

class ByteReader;

/// The layers of a dense network, under the names of DenseShape.
struct DenseWeights {
  std::vector<int> sizes;  ///< The input's, then each layer's.
  Weights weights;

  int layers() const { return static_cast<int>(sizes.size()) - 1; }

  /// Appends a layer as BPtrain holds it: `by_input` has a row for each input, and `bias` is one row.
  void add_layer(const Matrix& by_input, const Matrix& bias);

  /// BPtrain's dropout does not rescale, so its weights are right without dropout only once each layer's are
  /// multiplied by the share of its inputs that were kept.
  void remove_dropout(const DropoutRates& rates);
  /// The inverse.
  void expect_dropout(const DropoutRates& rates);
};

/// Reads BPtrain's weights, a MATLAB level 4 file. Failures are FileErrors that name the place.
DenseWeights read_wts(const std::filesystem::path& path);
DenseWeights parse_wts(ByteReader input);

std::string encode_wts(const DenseWeights& network);

}  // namespace quell
