#include "nnet/band/band_config.h"

#include "base/error.h"
#include "nnet/band/features.h"

namespace quell {

void BandConfig::declare(Settings& settings) {
  settings.section("Band network");
  settings.add("width", width, {8, 1024}, "channels in each band, a multiple of 8");
  settings.add("depth", depth, {1, 64}, "blocks");
  settings.add_choice("band-spacing", spacing, {{"even", BandSpacing::even}, {"graded", BandSpacing::graded}},
                      "bands of 250 Hz, or ones that widen from 62 to 500 Hz");
}

void BandConfig::validate() const {
  if (width % 8 != 0) throw UsageError("width must be a multiple of 8, not {}", width);
}

std::vector<BandArray> BandConfig::arrays() const {
  using enum BandArray::Role;
  std::vector<BandArray> list;
  const auto add_layer = [&](const std::string& name, int inputs, int outputs) {
    list.push_back({name + ".weight", {outputs, inputs}, weights});
    list.push_back({name + ".bias", {outputs}, bias});
  };
  const auto add_norm = [&](const std::string& name) { list.push_back({name + ".weight", {width}, gain}); };

  add_layer("first", kBandInputs, width);
  list.push_back({"band", {kBands, width}, embedding});
  for (int block = 0; block < depth; ++block) {
    const std::string prefix = fmt::format("blocks.{}.", block);
    add_norm(prefix + "time_norm");
    add_layer(prefix + "time_in", width, 2 * width);
    list.push_back({prefix + "taps", {kTaps, 2 * width}, taps});
    list.push_back({prefix + "tap_bias", {2 * width}, bias});
    add_layer(prefix + "time_out", 2 * width, width);
    add_norm(prefix + "band_norm");
    add_layer(prefix + "band_in", width, 2 * width);
    list.push_back({prefix + "mix", {kBands, kBands}, mix});
    add_layer(prefix + "band_out", width, width);
  }
  add_norm("norm");
  add_layer("last", width, layout().outputs());
  return list;
}

}  // namespace quell
