#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace quell {

/// The values that a number may take, both ends included.
struct Range {
  double min, max;
};

/// One named value of an option struct. The same declaration gives its flag, its INI key, its line of --help and
/// its entry in a model file.
struct Setting {
  enum class Kind {
    flag,     ///< Given bare on the command line; true or false in a file.
    number,   ///< One number.
    numbers,  ///< Numbers with commas between them.
    text,     ///< A word or a path.
    texts,    ///< One or more paths: `parse` adds one at each call.
  };

  /// Where the value came from, in rising order of precedence.
  enum class Origin { by_default, file, command_line };

  std::string name;        ///< Lower case with hyphens, such as "learning-rate".
  std::string value_name;  ///< What stands for the value in --help, such as "DIR".
  std::string help;
  std::string section;
  Kind kind = Kind::text;
  /// Stores a value, or throws a UsageError that names the setting and says what it takes.
  std::function<void(std::string_view)> parse;
  /// The current value as `parse` would take it; empty if there is none.
  std::function<std::string()> print;
  bool is_required = false;
  bool is_positional = false;
  Origin origin = Origin::by_default;

  bool was_given() const { return origin != Origin::by_default; }
  Setting& required() {
    is_required = true;
    return *this;
  }
  /// Given by its place on the command line, in the order of declaration.
  Setting& positional() {
    is_positional = true;
    return *this;
  }
};

/// The settings of one or more option structs. Each struct has a `declare(Settings&)` that adds its fields, which
/// must outlive this object. A field's value before parsing is its default.
class Settings {
 public:
  template <class Enum>
  using Choices = std::vector<std::pair<std::string, Enum>>;

  /// Puts the settings that follow under a heading.
  void section(std::string title) { section_ = std::move(title); }

  Setting& add(std::string name, bool& value, std::string help);
  Setting& add(std::string name, std::string& value, std::string value_name, std::string help);
  Setting& add(std::string name, std::filesystem::path& value, std::string value_name, std::string help);
  Setting& add(std::string name, std::vector<std::filesystem::path>& values, std::string value_name, std::string help);

  /// `Number` is int, int64_t, float or double.
  template <class Number>
  Setting& add(std::string name, Number& value, Range range, std::string help);
  template <class Number>
  Setting& add(std::string name, std::optional<Number>& value, Range range, std::string help);
  template <class Number>
  Setting& add(std::string name, std::vector<Number>& values, Range range, std::string help);

  template <class Enum>
  Setting& add_choice(std::string name, Enum& value, const Choices<Enum>& choices, std::string help) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    return add_words(
        std::move(name), words, [&value, choices](size_t index) { value = choices[index].second; },
        [&value, choices] {
          for (const auto& [word, meaning] : choices) {
            if (meaning == value) return word;
          }
          return std::string();
        },
        std::move(help));
  }

  /// For a value with a syntax of its own.
  Setting& add(Setting setting);

  const std::deque<Setting>& all() const { return settings_; }
  /// Null if there is no such setting.
  const Setting* find(std::string_view name) const;
  Setting* find(std::string_view name) { return const_cast<Setting*>(std::as_const(*this).find(name)); }

 private:
  Setting& add_words(std::string name, const std::vector<std::string>& words, std::function<void(size_t)> choose,
                     std::function<std::string()> print, std::string help);

  std::deque<Setting> settings_;
  std::string section_;
};

}  // namespace quell
