#include "score/score_plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "io/lists.h"
#include "io/pairing.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// A folder that cannot be read is left out as a file would be.
std::vector<SourceFile> find_files(const fs::path& source, ScorePlan& plan, Reporter& reporter) {
  Listing listing = scan_source(source);
  name_other_recordings(listing, reporter);
  if (listing.files.empty()) return list_source(source);  // Which says why.
  for (const std::string& fault : listing.faults) plan.skipped.push_back({source, fault, true});
  plan.inputs.insert(plan.inputs.end(), {source, segments_beside(source)});
  for (const SourceFile& file : listing.files) plan.inputs.push_back(file.path);
  return std::move(listing.files);
}

/// The partner in `source` of each of `leading` that has one. The files of `source` that have none are skipped.
std::map<std::string, SourceFile> partners_in(const fs::path& source, const std::vector<SourceFile>& leading,
                                              const fs::path& leading_source, ScorePlan& plan, Reporter& reporter) {
  const auto files = find_files(source, plan, reporter);
  std::map<std::string, SourceFile> partners;
  std::set<std::pair<fs::path, Excerpt>> paired;
  for (const auto& pair : match_files(leading, files).pairs) {
    partners[pair.name] = {pair.second, pair.name, pair.second_part};
    paired.emplace(pair.second, pair.second_part);
  }
  for (const auto& [path, name, part] : files) {
    if (paired.contains({path, part})) continue;
    plan.skipped.push_back({path, FileError(path, "has no partner in {}", leading_source.string()).what(), true});
  }
  return partners;
}

}  // namespace

ScorePlan plan_scoring(const ScoreOptions& options, Reporter& reporter) {
  ScorePlan plan{.inputs = options.with};
  plan.inputs.push_back(options.manifest);
  const std::vector<fs::path> sources = options.sources();
  // The files that name the recordings.
  const fs::path& leading_source = options.clean.empty() ? sources.front() : options.clean;
  const std::vector<SourceFile> leading = find_files(leading_source, plan, reporter);
  std::vector<std::map<std::string, SourceFile>> partners;
  partners.reserve(sources.size());
  for (const fs::path& source : sources)
    partners.push_back(partners_in(source, leading, leading_source, plan, reporter));

  for (const SourceFile& file : leading) {
    const auto lacking = std::ranges::find_if(partners, [&](const auto& own) { return !own.contains(file.name); });
    if (lacking != partners.end()) {
      const fs::path& source = sources[lacking - partners.begin()];
      plan.skipped.push_back({file.path, FileError(file.path, "has no partner in {}", source.string()).what(), true});
      continue;
    }
    plan.recordings.push_back({file.name, options.clean.empty() ? SourceFile() : file});
    for (const auto& own : partners) plan.recordings.back().versions.push_back(own.at(file.name));
  }
  if (!plan.recordings.empty()) return plan;
  std::vector<std::string> paths;
  paths.reserve(plan.skipped.size());
  for (const auto& file : plan.skipped) paths.push_back(file.path);
  throw Error("no file has a partner of the same name: {}", abridged(paths));
}

}  // namespace quell
