#pragma once

#include <charconv>
#include <cstdint>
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

/// The candidate that `word` is most likely a slip of the hand for, if any is close.
std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& candidates);

/// The first few items with commas between them, and how many more there are.
std::string abridged(const std::vector<std::string>& items);

/// "1 file" or "2 files", for a noun whose plural ends in s.
std::string counted(int64_t count, std::string_view noun);

/// A duration as "2:05" or "1:02:05".
std::string clock_time(double seconds);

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
