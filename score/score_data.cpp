#include "score/score_data.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "score/statistics.h"

namespace quell {
namespace {

using Json = nlohmann::ordered_json;

Json means_of(std::span<const ScoredFile> files, const Series& series, const Evaluation& evaluation) {
  Json means, intervals, counts;
  for (size_t index = 0; const Measure& measure : evaluation.measures) {
    const std::vector<double> values = values_of(files, series, index++);
    const auto [mean, margin] = estimate_mean(values);
    means[measure.key] = values.empty() ? Json() : Json(mean);
    intervals[measure.key] = margin ? Json::array({mean - *margin, mean + *margin}) : Json();
    if (values.size() < files.size()) counts[measure.key] = values.size();
  }
  means["ci95"] = intervals;
  if (!counts.empty()) means["counts"] = counts;
  return means;
}

void add_means(Json& json, std::span<const ScoredFile> files, size_t system, const Evaluation& evaluation) {
  json["files"] = files.size();
  json.update(means_of(files, evaluation.system(system), evaluation));
  if (evaluation.has_noisy()) {
    json["noisy"] = means_of(files, evaluation.noisy(), evaluation);
    json["gain"] = means_of(files, evaluation.gain(system), evaluation);
  }
  if (system > 0) json["difference"] = means_of(files, evaluation.difference(system), evaluation);
}

void add_system(Json& json, size_t system, const Evaluation& evaluation) {
  add_means(json, evaluation.files, system, evaluation);
  for (const auto& [column, value, files] : evaluation.groups())
    add_means(json["groups"].emplace_back(Json{{"column", column}, {"value", value}}), files, system, evaluation);
  json["shifted"] = evaluation.shifted_count(system);
  json["silent"] = evaluation.silent_count(system);
  json["skipped"] = evaluation.skipped.size();
  json["skipped_files"] = Json::array();
  for (const auto& file : evaluation.skipped)
    json["skipped_files"].push_back({{"file", file.path.string()}, {"reason", file.message}});
}

}  // namespace

std::string score_json(const Evaluation& evaluation) {
  Json json = Json::object();
  if (evaluation.systems() == 1) {
    add_system(json, 0, evaluation);
  } else {
    json["files"] = evaluation.files.size();
    for (size_t system = 0; system < evaluation.systems(); ++system)
      add_system(json["systems"].emplace_back(Json{{"name", evaluation.options.names[system]}}), system, evaluation);
  }
  // File names need not be UTF-8.
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

std::string score_csv(const Evaluation& evaluation) {
  const auto series_of = [&](size_t system) {
    std::vector<Series> all = {evaluation.system(system)};
    if (evaluation.has_noisy()) all.insert(all.end(), {evaluation.noisy(), evaluation.gain(system)});
    return all;
  };
  const bool names_systems = evaluation.systems() > 1;
  std::string text = "file";
  for (bool is_first = true; const Series& series : series_of(0)) {
    const std::string prefix = std::exchange(is_first, false) ? "" : series.name + '_';
    for (const Measure& measure : evaluation.measures) text += ',' + csv_text(prefix + measure.key);
  }
  text += fmt::format(",seconds,shift_ms,clean_path,enhanced_path,noisy_path{}\n", names_systems ? ",system" : "");

  for (size_t system = 0; system < evaluation.systems(); ++system) {
    for (const ScoredFile& file : evaluation.files) {
      const RecordingFiles& recording = file.recording;
      text += csv_text(recording.name);
      for (const Series& series : series_of(system)) {
        for (size_t measure = 0; measure < evaluation.measures.size(); ++measure) {
          const double value = series.value(file, measure);
          text += std::isnan(value) ? "," : fmt::format(",{:.6f}", value);
        }
      }
      text += fmt::format(",{:.3f},{:.3f},{},{},{}", file.seconds, file.versions[system].shift_ms,
                          csv_text(recording.clean.path.string()), csv_text(recording.versions[system].path.string()),
                          evaluation.has_noisy() ? csv_text(recording.versions.back().path.string()) : "");
      text += (names_systems ? ',' + csv_text(evaluation.options.names[system]) : "") + '\n';
    }
  }
  return text;
}

}  // namespace quell
