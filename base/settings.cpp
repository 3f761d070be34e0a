#include "base/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <type_traits>

#include "base/error.h"
#include "base/text.h"

namespace quell {

#ifdef __EMSCRIPTEN__
// Its libc++ has no from_chars for floats. Nor has it locales, which could mislead strtod.
template <>
std::optional<double> to_number(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const double value = std::strtod(terminated.c_str(), &end);
  if (text.empty() || end != terminated.c_str() + text.size()) return std::nullopt;
  return value;
}

template <>
std::optional<float> to_number(std::string_view text) {
  return to_number<double>(text);
}
#endif

namespace {

template <class Number>
Number parse_number(const std::string& name, std::string_view text, Range range) {
  const auto value = to_number<Number>(trimmed(text));
  // Written so that NaN fails.
  if (!value || !(*value >= static_cast<Number>(range.min) && *value <= static_cast<Number>(range.max))) {
    throw UsageError("{} must be {} from {} to {}, not '{}'", name,
                     std::is_integral_v<Number> ? "a whole number" : "a number", range.min, range.max, text);
  }
  return *value;
}

template <class Number>
std::string number_name() {
  return std::is_integral_v<Number> ? "N" : "X";
}

bool parse_flag(const std::string& name, std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw UsageError("{} must be true or false, not '{}'", name, text);
}

std::string_view not_empty(const std::string& name, std::string_view text) {
  if (text.empty()) throw UsageError("{} needs a value", name);
  return text;
}

}  // namespace

Setting& Settings::add(Setting setting) {
  if (find(setting.name) != nullptr) throw Error("the setting {} is declared twice", setting.name);
  setting.section = section_;
  return settings_.emplace_back(std::move(setting));
}

Setting& Settings::add(std::string name, bool& value, std::string help) {
  const auto parse = [&value, name](std::string_view text) { value = parse_flag(name, text); };
  return add({.name = std::move(name),
              .help = std::move(help),
              .kind = Setting::Kind::flag,
              .parse = parse,
              .print = [&value] { return value ? "true" : "false"; }});
}

Setting& Settings::add(std::string name, std::string& value, std::string value_name, std::string help) {
  const auto parse = [&value, name](std::string_view text) { value = not_empty(name, text); };
  return add({.name = std::move(name),
              .value_name = std::move(value_name),
              .help = std::move(help),
              .parse = parse,
              .print = [&value] { return value; }});
}

Setting& Settings::add(std::string name, std::filesystem::path& value, std::string value_name, std::string help) {
  const auto parse = [&value, name](std::string_view text) { value = not_empty(name, text); };
  return add({.name = std::move(name),
              .value_name = std::move(value_name),
              .help = std::move(help),
              .parse = parse,
              .print = [&value] { return value.string(); }});
}

Setting& Settings::add(std::string name, std::vector<std::filesystem::path>& values, std::string value_name,
                       std::string help) {
  const auto parse = [&values, name](std::string_view text) { values.emplace_back(not_empty(name, text)); };
  return add({.name = std::move(name),
              .value_name = std::move(value_name),
              .help = std::move(help),
              .kind = Setting::Kind::texts,
              .parse = parse,
              .print = [&values] {
                std::vector<std::string> paths(values.size());
                std::ranges::transform(values, paths.begin(), [](const auto& path) { return path.string(); });
                return fmt::format("{}", fmt::join(paths, "\n"));
              }});
}

// NOLINTBEGIN(performance-unnecessary-value-param): it misses a move in a template's designated initialiser.
template <class Number>
Setting& Settings::add(std::string name, Number& value, Range range, std::string help) {
  const auto parse = [&value, name, range](std::string_view text) { value = parse_number<Number>(name, text, range); };
  return add({.name = std::move(name),
              .value_name = number_name<Number>(),
              .help = std::move(help),
              .kind = Setting::Kind::number,
              .parse = parse,
              .print = [&value] { return fmt::to_string(value); }});
}

template <class Number>
Setting& Settings::add(std::string name, std::optional<Number>& value, Range range, std::string help) {
  const auto parse = [&value, name, range](std::string_view text) { value = parse_number<Number>(name, text, range); };
  return add({.name = std::move(name),
              .value_name = number_name<Number>(),
              .help = std::move(help),
              .kind = Setting::Kind::number,
              .parse = parse,
              .print = [&value] { return value ? fmt::to_string(*value) : std::string(); }});
}

template <class Number>
Setting& Settings::add(std::string name, std::vector<Number>& values, Range range, std::string help) {
  const auto parse = [&values, name, range](std::string_view text) {
    values.clear();
    for (const auto piece : split(text, ',')) values.push_back(parse_number<Number>(name, piece, range));
  };
  return add({.name = std::move(name),
              .value_name = number_name<Number>() + ",...",
              .help = std::move(help),
              .kind = Setting::Kind::numbers,
              .parse = parse,
              .print = [&values] { return fmt::format("{}", fmt::join(values, ",")); }});
}
// NOLINTEND(performance-unnecessary-value-param)

Setting& Settings::add_words(std::string name, const std::vector<std::string>& words,
                             std::function<void(size_t)> choose, std::function<std::string()> print, std::string help) {
  const auto parse = [name, words, choose = std::move(choose)](std::string_view text) {
    const auto found = std::ranges::find(words, lower_case(text));
    if (found == words.end()) throw UsageError("{} must be one of {}, not '{}'", name, fmt::join(words, ", "), text);
    choose(found - words.begin());
  };
  return add({.name = std::move(name),
              .value_name = fmt::format("{}", fmt::join(words, "|")),
              .help = std::move(help),
              .parse = parse,
              .print = std::move(print)});
}

const Setting* Settings::find(std::string_view name) const {
  const auto found = std::ranges::find(settings_, name, &Setting::name);
  return found == settings_.end() ? nullptr : &*found;
}

template Setting& Settings::add(std::string, int&, Range, std::string);
template Setting& Settings::add(std::string, int64_t&, Range, std::string);
template Setting& Settings::add(std::string, float&, Range, std::string);
template Setting& Settings::add(std::string, double&, Range, std::string);
template Setting& Settings::add(std::string, std::optional<int>&, Range, std::string);
template Setting& Settings::add(std::string, std::optional<int64_t>&, Range, std::string);
template Setting& Settings::add(std::string, std::optional<float>&, Range, std::string);
template Setting& Settings::add(std::string, std::optional<double>&, Range, std::string);
template Setting& Settings::add(std::string, std::vector<int>&, Range, std::string);
template Setting& Settings::add(std::string, std::vector<double>&, Range, std::string);

}  // namespace quell
