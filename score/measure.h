#pragma once

#include <string>
#include <string_view>

namespace quell {

/// How a measure is named and shown.
struct Measure {
  enum class Better { higher, lower, unknown };

  std::string key;    ///< In JSON and CSV.
  std::string title;  ///< With its unit.
  int decimals = 3;
  Better better = Better::unknown;

  /// One of Quell's own, one of recipes/measures.py, or any other.
  static Measure named(std::string_view key);
};

}  // namespace quell
