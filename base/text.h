#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quell {

/// Without the blanks, tabs and line ends around it.
std::string_view trimmed(std::string_view text);

/// With ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// The trimmed pieces between the separators; an empty text has one empty piece.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The number that is the whole of `text`, in any locale.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace quell
