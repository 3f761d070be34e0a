#include "nnet/file/migration.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace quell {

namespace {

std::string migrated_name(std::string name) {
  static const std::map<std::string_view, std::string_view> outer{{"band", "first.band.weight"},
                                                                  {"norm.weight", "last.norm.weight"}};
  if (const auto found = outer.find(name); found != outer.end()) return std::string(found->second);
  static const std::map<std::string_view, std::string_view> inner{{".band_", ".1."},
                                                                  {".mix", ".1.mix.weight"},
                                                                  {".tap_bias", ".0.conv.bias"},
                                                                  {".taps", ".0.conv.weight"},
                                                                  {".time_", ".0."}};
  for (const auto& [before, after] : inner) {
    if (const size_t place = name.find(before); place != std::string::npos) {
      return name.replace(place, before.size(), after);
    }
  }
  return name;
}

}  // namespace

void migrate_model_settings(SettingTexts& settings) {
  if (settings["network"] != "band") return;
  settings.insert({{"frame", "512"},
                   {"block", "taps band-gate"},
                   {"features", "robust"},
                   {"band-spacing", "even"},
                   {"int8", "false"}});
  std::vector<int> sizes(32, 8);
  if (settings["band-spacing"] == "graded") {
    std::fill(std::fill_n(std::fill_n(sizes.begin(), 8, 2), 10, 4) + 3, sizes.end(), 16);
  }
  settings["band-sizes"] = fmt::format("{}", fmt::join(sizes, ","));
}

Weights migrate_arrays(const Weights& arrays) {
  Weights migrated;
  for (const auto& [name, array] : arrays.arrays()) {
    const size_t start = name.rfind('/') + 1;
    migrated.set(name.substr(0, start) + migrated_name(name.substr(start)), array);
  }
  return migrated;
}

}  // namespace quell
