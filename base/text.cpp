#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace quell {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  // The last is the no-break space, which comes with text pasted from a web page.
  constexpr std::array<std::string_view, 5> kBlanks = {" ", "\t", "\r", "\n", "\u00A0"};
  for (size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    for (const auto blank : kBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t end = text.find(separator);
    pieces.push_back(trimmed(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string typed = lower_case(word);
  std::optional<std::string> nearest;
  size_t least = std::max<size_t>(2, typed.size() / 3) + 1;
  for (const auto& candidate : candidates) {
    size_t distance = edit_distance(typed, candidate);
    // A part of a long name, such as "rate" for "learning-rate", is as near as two slips.
    if (typed.size() >= 3 && candidate.find(typed) != std::string::npos) distance = std::min<size_t>(distance, 2);
    if (distance < least && distance < typed.size()) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string abridged(const std::vector<std::string>& items) {
  constexpr size_t kMostShown = 10;
  if (items.size() <= kMostShown) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(items.begin(), items.begin() + kMostShown, ", "),
                     items.size() - kMostShown);
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string clock_time(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace quell
