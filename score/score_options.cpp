#include "score/score_options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/paths.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

void add_words(Settings& settings, std::string name, std::vector<std::string>& words, std::string value_name,
               std::string help) {
  settings.add({.name = std::move(name),
                .value_name = std::move(value_name),
                .help = std::move(help),
                .kind = Setting::Kind::texts,
                .parse = [&words](std::string_view text) { words.emplace_back(text); },
                .print = [&words] { return fmt::format("{}", fmt::join(words, "\n")); }});
}

fs::path without_last_slash(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

/// What tells the paths apart: runs/a/enhanced and runs/b/enhanced are a and b.
std::vector<std::string> names_for(const std::vector<fs::path>& sources) {
  if (sources.size() == 1) return {"enhanced"};
  std::vector<std::deque<std::string>> parts;
  for (const fs::path& source : sources) {
    const fs::path whole = without_last_slash(source);
    parts.emplace_back(whole.begin(), whole.end());
  }
  const auto share = [&](const auto& end) {
    return std::ranges::all_of(parts, [&](const auto& own) { return own.size() > 1 && end(own) == end(parts[0]); });
  };
  while (share([](const auto& own) { return own.front(); })) {
    for (auto& own : parts) own.pop_front();
  }
  while (share([](const auto& own) { return own.back(); })) {
    for (auto& own : parts) own.pop_back();
  }
  // Sources that lie far apart are known by their last names, if those differ.
  const bool ends_differ = std::ranges::all_of(parts, [&](const auto& own) {
    return std::ranges::count_if(parts, [&](const auto& other) { return other.back() == own.back(); }) == 1;
  });
  std::vector<std::string> names;
  for (const auto& own : parts) {
    const std::string name = ends_differ ? own.back() : fmt::format("{}", fmt::join(own, "/"));
    names.push_back(std::ranges::count(names, name) == 0 ? name : fmt::format("{} ({})", name, names.size() + 1));
  }
  return names;
}

}  // namespace

void ScoreOptions::declare(Settings& settings) {
  settings.add("clean", clean, "SRC", "the references: a file, a folder or a list");
  settings.add("enhanced", enhanced, "SRC", "what is scored; several are systems, each compared with the first")
      .required();
  add_words(settings, "name", names, "NAME", "a name for each system, instead of its folder's");
  settings.add("noisy", noisy, "SRC", "the input of the enhancement, to show before, after and the gain");
  settings.add("rate", rate, {kMinAudioRate, kMaxAudioRate}, "score at this rate, instead of each reference's")
      .value_name = "HZ";
  settings.add("with", with, "FILE.csv", "further measures of each file, such as those of recipes/measures.py");
  add_words(settings, "group-by", group_by, "COLUMN", "also give the means for each value of a manifest's column");
  settings.add("manifest", manifest, "FILE.csv",
               "that manifest; the one that quell mix left beside --clean, unless given");
  settings.add("measures", shown_measures, "KEY,...", "those to give, in order, such as pesq,stoi; all, unless given");
}

void ScoreOptions::resolve() {
  if (clean.empty() && with.empty()) throw UsageError("missing --clean SRC, or --with FILE.csv; see --help");
  if (names.empty()) names = names_for(enhanced);
  if (names.size() != enhanced.size()) {
    throw UsageError("--name has {}, but --enhanced has {}", counted(std::ssize(names), "name"),
                     counted(std::ssize(enhanced), "source"));
  }
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) throw UsageError("two systems have the name '{}'", name);
  }
  if (group_by.empty() && !manifest.empty()) throw UsageError("--manifest goes with --group-by");
  if (group_by.empty() || !manifest.empty()) return;
  if (!clean.empty()) manifest = without_last_slash(clean).replace_filename("manifest.csv");
  if (!is_file(manifest))
    throw UsageError("--group-by needs --manifest, since there is no manifest.csv beside --clean");
}

std::vector<fs::path> ScoreOptions::sources() const {
  std::vector<fs::path> all = enhanced;
  if (!noisy.empty()) all.push_back(noisy);
  return all;
}

}  // namespace quell
