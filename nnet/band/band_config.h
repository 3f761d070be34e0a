#pragma once

#include <string>
#include <vector>

#include "base/settings.h"
#include "nnet/band/band_layout.h"

namespace quell {

class Graph;

enum class BandSpacing {
  even,    ///< Each band owns 8 points.
  graded,  ///< From 2 points to 16, so that most of the work goes where speech and hearing have most detail.
};

enum class BandFeatureKind {
  plain,
  robust,  ///< The running level passes over transients, and every band sees the points around its own middle.
};

/// The band network: blocks of layers that work on each band along time and across the bands, for a complex mask.
struct BandConfig {
  static constexpr int kHighestRate = 48000;

  std::vector<std::string> block = {"recurrence", "band-gate"};
  int width = 64;
  int depth = 6;
  BandSpacing spacing = BandSpacing::graded;
  std::vector<int> band_sizes;
  BandFeatureKind features = BandFeatureKind::plain;
  bool int8 = false;  ///< Whether a CPU may enhance with it in eight bits.

  void declare(Settings& settings);
  /// Fills in the sizes of the bands, and throws a UsageError if no network has this shape.
  void resolve(const Framing& framing);

  BandLayout layout(const Framing& framing) const { return {framing, band_sizes, features == BandFeatureKind::robust}; }
  LevelRule level_rule(const Framing& framing) const;
  Graph graph(const Framing& framing) const;
};

}  // namespace quell
