#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace quell {

/// One of the parsers that we wrote, as the fuzzer and the property tests drive it.
struct Parser {
  std::string_view name;
  /// Small inputs that it takes, one of each form.
  std::vector<std::string> (*seeds)();
  /// Returns, or refuses the input with an Error. Anything else is a fault, such as the std::logic_error for a result
  /// that breaks the parser's promises.
  void (*parse)(std::string_view input);
};

std::span<const Parser> parsers();

}  // namespace quell
