#include "score/score_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "base/text.h"
#include "score/statistics.h"

namespace quell {
namespace {

using Json = nlohmann::ordered_json;

Json means_of(const Evaluation& evaluation, Stage stage) {
  Json means, intervals;
  for (size_t measure = 0; measure < kMeasures.size(); ++measure) {
    const std::string key(kMeasures[measure].key);
    const auto [mean, margin] = estimate_mean(evaluation.values(stage, measure));
    means[key] = mean;
    intervals[key] = margin ? Json::array({mean - *margin, mean + *margin}) : Json();
  }
  means["ci95"] = intervals;
  return means;
}

}  // namespace

std::string format_score(double value, Stage stage, size_t measure) {
  const int decimals = kMeasures[measure].decimals;
  return stage == Stage::gain ? fmt::format("{:+.{}f}", value, decimals) : fmt::format("{:.{}f}", value, decimals);
}

std::string format_mean(const Evaluation& evaluation, Stage stage, size_t measure) {
  const auto [mean, margin] = estimate_mean(evaluation.values(stage, measure));
  return format_score(mean, stage, measure) +
         (margin ? fmt::format(" ± {:.{}f}", *margin, kMeasures[measure].decimals) : "");
}

std::string format_counts(const Evaluation& evaluation) {
  return fmt::format("{} scored{}", counted(std::ssize(evaluation.files), "file"),
                     evaluation.skipped.empty() ? "" : fmt::format(", {} left out", evaluation.skipped.size()));
}

std::string score_table(const Evaluation& evaluation) {
  std::string text = fmt::format("{:<12}", "");
  for (const Stage stage : evaluation.stages()) text += fmt::format("{:>18}", stage_name(stage));
  for (size_t measure = 0; measure < kMeasures.size(); ++measure) {
    text += fmt::format("\n{:<12}", kMeasures[measure].title);
    for (const Stage stage : evaluation.stages())
      text += fmt::format("{:>18}", format_mean(evaluation, stage, measure));
  }
  return fmt::format("{}\n\n{}. {}For LSD, lower is better.\n", text, format_counts(evaluation),
                     evaluation.files.size() > 1 ? "Means with 95% intervals. " : "");
}

std::string score_json(const Evaluation& evaluation) {
  Json json = {{"files", evaluation.files.size()}};
  json.update(means_of(evaluation, Stage::enhanced));
  for (const Stage stage : evaluation.stages()) {
    if (stage != Stage::enhanced) json[std::string(stage_name(stage))] = means_of(evaluation, stage);
  }
  json["shifted"] = evaluation.shifted_count();
  json["skipped"] = evaluation.skipped.size();
  json["skipped_files"] = Json::array();
  for (const auto& file : evaluation.skipped)
    json["skipped_files"].push_back({{"file", file.path.string()}, {"reason", file.message}});
  // File names need not be UTF-8.
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

std::string score_csv(const Evaluation& evaluation) {
  auto stages = evaluation.stages();
  std::ranges::sort(stages);  // The enhanced scores keep their columns, with or without the others.
  std::string text = "file";
  for (const Stage stage : stages) {
    const std::string prefix = stage == Stage::enhanced ? "" : fmt::format("{}_", stage_name(stage));
    for (const auto& measure : kMeasures) text += fmt::format(",{}{}", prefix, measure.key);
  }
  text += ",seconds,shift_ms,clean_path,enhanced_path,noisy_path\n";
  for (const auto& file : evaluation.files) {
    text += csv_text(file.recording.name);
    for (const Stage stage : stages) {
      for (size_t measure = 0; measure < kMeasures.size(); ++measure)
        text += fmt::format(",{:.6f}", file.value(stage, measure));
    }
    text += fmt::format(",{:.3f},{:.3f}", file.seconds, file.shift_ms);
    for (const auto& path : {file.recording.clean.path, file.recording.enhanced.path, file.recording.noisy.path})
      text += ',' + csv_text(path.string());
    text += '\n';
  }
  return text;
}

}  // namespace quell
