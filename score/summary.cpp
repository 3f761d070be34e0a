#include "score/summary.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "score/statistics.h"

namespace quell {
namespace {

MeansTable table_of(std::string title, std::span<const ScoredFile> files, const Evaluation& evaluation) {
  const std::vector<Series> all = evaluation.series();
  MeansTable table{std::move(title), std::vector<std::vector<MeanText>>(all.size())};
  const size_t first_system = evaluation.has_noisy() ? 1 : 0;
  for (size_t index = 0; index < evaluation.measures.size(); ++index) {
    const Measure& measure = evaluation.measures[index];
    double best = NAN;
    for (size_t row = 0; row < all.size(); ++row) {
      const auto [mean, margin] = estimate_mean(values_of(files, all[row], index));
      table.rows[row].push_back(
          {format_score(mean, all[row], measure), margin ? fmt::format("{:.{}f}", *margin, measure.decimals) : ""});
      if (row < first_system || all[row].baseline) continue;
      best = measure.better == Measure::Better::lower ? std::fmin(best, mean) : std::fmax(best, mean);
    }
    if (evaluation.systems() == 1 || measure.better == Measure::Better::unknown || std::isnan(best)) continue;
    for (size_t row = first_system; row < first_system + evaluation.systems(); ++row)
      table.rows[row].back().is_best = table.rows[row].back().mean == format_score(best, all[row], measure);
  }
  return table;
}

}  // namespace

std::string format_score(double value, const Series& series, const Measure& measure) {
  if (std::isnan(value)) return "-";
  return series.baseline ? fmt::format("{:+.{}f}", value, measure.decimals)
                         : fmt::format("{:.{}f}", value, measure.decimals);
}

std::vector<MeansTable> means_tables(const Evaluation& evaluation) {
  std::vector<MeansTable> tables = {table_of("", evaluation.files, evaluation)};
  for (const auto& [column, value, files] : evaluation.groups())
    tables.push_back(
        table_of(fmt::format("{} {}: {}", column, value, counted(std::ssize(files), "file")), files, evaluation));
  return tables;
}

std::string describe_means(const Evaluation& evaluation) {
  const auto& files = evaluation.files;
  std::string text = counted(std::ssize(files), "file") + " scored";
  text += evaluation.skipped.empty() ? "." : fmt::format(", {} left out.", evaluation.skipped.size());
  if (files.size() > 1) text += " Means with 95% intervals.";
  if (evaluation.systems() > 1) text += " Differences are paired by file.";
  for (size_t system = 0; system < evaluation.systems(); ++system) {
    if (const int64_t count = evaluation.silent_count(system); count > 0)
      text += fmt::format(" Silent in {}: {}.", evaluation.options.names[system], counted(count, "file"));
  }
  for (size_t index = 0; const Measure& measure : evaluation.measures) {
    const auto values = values_of(files, evaluation.system(0), index++);
    if (!values.empty() && values.size() < files.size())
      text += fmt::format(" {} is over {}.", measure.title, counted(std::ssize(values), "file"));
    if (measure.better == Measure::Better::lower)
      text += fmt::format(" For {}, lower is better.", measure.title.substr(0, measure.title.find(" (")));
  }
  return text;
}

}  // namespace quell
