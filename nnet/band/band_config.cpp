#include "nnet/band/band_config.h"

#include <fmt/ranges.h>

#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "nnet/graph/graph.h"
#include "nnet/layers/layers.h"

namespace quell {

namespace {

constexpr int kLongestFrame = 4096;
constexpr size_t kMostLayersInBlock = 16;

std::vector<std::string> parse_block(std::string_view text) {
  std::istringstream words(lower_case(text));
  std::vector<std::string> block;
  for (std::string word; words >> word; block.push_back(word)) find_layer(word);
  if (block.empty() || block.size() > kMostLayersInBlock) {
    throw UsageError("block must name 1 to {} layers, with spaces between", kMostLayersInBlock);
  }
  return block;
}

std::vector<int> sizes_for(BandSpacing spacing, int points) {
  const auto graded = [](size_t band) { return band < 6 ? 2 : band < 13 ? 4 : band < 16 ? 8 : kPointsSeen; };
  std::vector<int> sizes;
  for (; points > 0; points -= sizes.back()) {
    sizes.push_back(std::min(spacing == BandSpacing::even ? 8 : graded(sizes.size()), points));
  }
  return sizes;
}

Graph graph_of(const BandConfig& config, const BandLayout& layout, bool may_look_ahead) {
  Graph graph(kBandInputs, layout.bands());
  graph.add_layer("first", "first", [&](Value x) { return band_bias("band", linear("", x, config.width)); });
  for (int block = 0; block < config.depth; ++block) {
    for (int place = 0; const std::string& kind : config.block) {
      graph.add_layer(kind, fmt::format("blocks.{}.{}", block, place++), [&](Value x) {
        const Value y = find_layer(kind)(x, {block, may_look_ahead});
        if (y.cols != x.cols) x.layer->refuse(fmt::format("it turns {} channels into {}", x.cols, y.cols));
        return y;
      });
    }
  }
  graph.add_layer("last", "last", [&](Value x) { return linear("", rms_norm("norm", x), layout.outputs()); });
  return graph;
}

}  // namespace

void BandConfig::declare(Settings& settings) {
  settings.section("Band network");
  settings.add({.name = "block",
                .value_name = "LAYERS",
                .help = fmt::format("the layers of a block, with spaces between: {}", fmt::join(layer_names(), ", ")),
                .parse = [this](std::string_view text) { block = parse_block(text); },
                .print = [this] { return fmt::format("{}", fmt::join(block, " ")); }});
  settings.add("width", width, {8, 1024}, "channels in each band, a multiple of 8");
  settings.add("depth", depth, {1, 64}, "blocks");
  settings.add_choice("band-spacing", spacing, {{"even", BandSpacing::even}, {"graded", BandSpacing::graded}},
                      "bands of 8 points, or ones that widen from 2 to 16");
  settings.add("band-sizes", band_sizes, {1, kPointsSeen}, "the points of each band; by band-spacing, unless given");
  settings.add_choice("features", features, {{"plain", BandFeatureKind::plain}, {"robust", BandFeatureKind::robust}},
                      "against the mean level, or against one that passes over transients");
  settings.add("int8", int8,
               "on a CPU, enhance with products in eight bits: up to three times as fast, and less exact");
}

void BandConfig::resolve(const Framing& framing) {
  if (width % 8 != 0) throw UsageError("width must be a multiple of 8, not {}", width);
  if (framing.rate > kHighestRate) {
    throw UsageError("a band network's rate is at most {} Hz, not {}; it still enhances at any rate", kHighestRate,
                     framing.rate);
  }
  if (framing.frame > kLongestFrame) {
    throw UsageError("a band network's frame is at most {} samples, not {}", kLongestFrame, framing.frame);
  }
  if (band_sizes.empty()) band_sizes = sizes_for(spacing, BandLayout(framing).points());
  graph(framing);
}

LevelRule BandConfig::level_rule(const Framing& framing) const {
  return LevelRule::of(static_cast<double>(framing.hop) / framing.rate, features == BandFeatureKind::robust);
}

Graph BandConfig::graph(const Framing& framing) const {
  Graph causal = graph_of(*this, layout(framing), false);
  return causal.first_to_look_ahead() == nullptr ? causal : graph_of(*this, layout(framing), true);
}

}  // namespace quell
