#include "cli/options.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/program_options.hpp>
#include <map>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/ini_file.h"

namespace quell {
namespace {

namespace po = boost::program_options;

/// "; did you mean --steps?", or nothing.
std::string suggestion(std::string_view name, std::string_view prefix, const Settings& settings) {
  std::vector<std::string> names = {"help", "version"};
  if (prefix.empty()) names.clear();
  for (const auto& setting : settings.all()) {
    if (!setting.is_positional) names.push_back(setting.name);
  }
  const auto near = nearest_word(name, names);
  return near ? fmt::format("; did you mean {}{}?", prefix, *near) : "";
}

/// "optimiser" for "optimizer". A name that would then be no setting's, such as "band-sizes", stays.
std::string in_our_spelling(const std::string& name, const Settings& settings) {
  const std::string british = boost::replace_all_copy(name, "ize", "ise");
  return settings.find(british) != nullptr ? british : name;
}

/// Boost only groups the words. Flags stay unregistered, which lets both --flag and --flag=false through.
std::vector<po::option> group_words(std::vector<std::string> words, const Settings& settings) {
  for (std::string& word : words) {
    if (!word.starts_with("--")) continue;
    const std::string name = word.substr(0, word.find('=')).substr(2);
    word.replace(2, name.size(), in_our_spelling(name, settings));
  }
  po::options_description description;
  for (const auto& setting : settings.all()) {
    if (setting.is_positional || setting.kind == Setting::Kind::flag) continue;
    auto* value = po::value<std::vector<std::string>>();
    description.add_options()(setting.name.c_str(), setting.kind == Setting::Kind::texts ? value->multitoken() : value);
  }
  // Without short options, "-5,0,5" and "-" are plain words. Without guessing, "--ste" is unknown.
  namespace style = po::command_line_style;
  try {
    return po::command_line_parser(words)
        .options(description)
        .style(style::allow_long | style::long_allow_adjacent | style::long_allow_next)
        .allow_unregistered()
        .run()
        .options;
  } catch (const po::invalid_command_line_syntax& error) {
    throw UsageError("{} needs a value", error.get_option_name());
  }
}

/// A later number or choice overrides an earlier one, but a file or a list that is given is not dropped.
bool takes_one_value(const Setting& setting) {
  const bool is_choice = setting.value_name.find('|') != std::string::npos;
  return setting.kind == Setting::Kind::numbers || (setting.kind == Setting::Kind::text && !is_choice);
}

void parse_argument(Setting& setting, std::string_view value) {
  const bool is_repeated =
      std::exchange(setting.origin, Setting::Origin::command_line) == Setting::Origin::command_line &&
      takes_one_value(setting);
  const std::string earlier = is_repeated ? setting.print() : "";
  setting.parse(value);
  if (is_repeated && setting.print() != earlier)
    throw UsageError("{} is given twice, as {} and as {}, but takes one value", setting.name, earlier, value);
}

void store_argument(Setting& setting, std::string_view value) {
  try {
    parse_argument(setting, value);
  } catch (const UsageError& error) {
    if (setting.is_positional || !std::string_view(error.what()).starts_with(setting.name)) throw;
    throw UsageError("--{}", error.what());
  }
}

void store_positionals(std::span<const std::string> words, Settings& settings) {
  for (const auto& declared : settings.all()) {
    if (!declared.is_positional || words.empty()) continue;
    // A list leaves a word for each that follows it.
    const auto follows = [&](const Setting& other) {
      return other.is_positional && !other.was_given() && &other != &declared;
    };
    const auto later = std::ranges::count_if(settings.all(), follows);
    const size_t count = declared.kind == Setting::Kind::texts ? std::max<int64_t>(std::ssize(words) - later, 1) : 1;
    for (const auto& word : words.first(count)) store_argument(*settings.find(declared.name), word);
    words = words.subspan(count);
  }
  if (!words.empty()) throw UsageError("unexpected word '{}'", words[0]);
}

bool is_truth_value(const po::option& option) {
  return option.string_key.empty() && (option.value[0] == "true" || option.value[0] == "false");
}

}  // namespace

void parse_command_line(std::span<const std::string> arguments, Settings& settings) {
  const auto end_of_flags = std::ranges::find(arguments, "--");
  const auto options = group_words({arguments.begin(), end_of_flags}, settings);
  std::vector<std::string> positionals;
  for (auto option = options.begin(); option != options.end(); ++option) {
    if (option->string_key.empty()) {
      const std::string& word = option->original_tokens[0];
      if (word.size() > 1 && word.starts_with('-'))
        throw UsageError("unknown option {}{}", word, suggestion(word.substr(1), "--", settings));
      positionals.push_back(word);
      continue;
    }
    Setting* setting = settings.find(option->string_key);
    if (setting == nullptr || setting->is_positional)
      throw UsageError("unknown option --{}{}", option->string_key, suggestion(option->string_key, "--", settings));
    if (option->original_tokens.size() > 1 && option->original_tokens[1].starts_with("--"))
      throw UsageError("--{} needs a value, but is followed by {}", setting->name, option->original_tokens[1]);

    if (!option->value.empty()) {
      for (const auto& value : option->value) store_argument(*setting, value);
    } else if (option + 1 != options.end() && is_truth_value(option[1])) {
      store_argument(*setting, (++option)->value[0]);
    } else {
      store_argument(*setting, "true");
    }
  }
  if (end_of_flags != arguments.end()) positionals.insert(positionals.end(), end_of_flags + 1, arguments.end());
  store_positionals(positionals, settings);
}

void declare_assignments(Settings& settings) {
  const auto assign = [&settings](std::string_view word) {
    const size_t sign = word.find('=');
    if (sign == std::string_view::npos) throw UsageError("'{}' is not of the form key=value", word);
    const std::string_view key = word.substr(0, sign);
    Setting* setting = settings.find(key);
    if (setting == nullptr || setting->is_positional)
      throw UsageError("unknown key '{}'{}", key, suggestion(key, "", settings));
    setting->origin = Setting::Origin::command_line;
    setting->parse(word.substr(sign + 1));  // The last of a key counts, as in BPtrain.
  };
  settings.add({.name = "assignments",
                .value_name = "KEY=VALUE",
                .help = "any of the options below, without its dashes",
                .kind = Setting::Kind::texts,
                .parse = assign,
                .print = [] { return std::string(); },
                .is_positional = true});
}

void parse_config(const std::filesystem::path& path, Settings& settings) {
  std::map<std::string, int> first_lines;
  for (const auto& [written_key, value, line] : read_ini_file(path)) {
    const std::string key = in_our_spelling(written_key, settings);
    try {
      Setting* setting = settings.find(key);
      if (setting == nullptr) throw UsageError("unknown key '{}'{}", key, suggestion(key, "", settings));
      if (setting->is_positional || key == "config") throw UsageError("{} belongs on the command line", key);
      const auto [first, is_new] = first_lines.emplace(key, line);
      if (!is_new && setting->kind != Setting::Kind::texts)
        throw UsageError("{} was already set on line {}", key, first->second);
      if (setting->origin == Setting::Origin::command_line) continue;
      setting->origin = Setting::Origin::file;
      setting->parse(value);
    } catch (const UsageError& error) {
      throw UsageError("{}:{}: {}", path.string(), line, error.what());
    }
  }
}

void check_required(const Settings& settings) {
  std::vector<std::string> missing;
  for (const auto& setting : settings.all()) {
    if (setting.is_required && !setting.was_given()) missing.push_back(synopsis(setting));
  }
  if (!missing.empty()) throw UsageError("missing {}; see --help", abridged(missing));
}

}  // namespace quell
