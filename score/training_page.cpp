#include "score/training_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/read_file.h"
#include "base/text.h"
#include "io/output_file.h"
#include "score/chart.h"
#include "score/html.h"

namespace quell {
namespace {

/// Each number of the log by its key, against the step.
using Log = std::map<std::string, std::vector<Point>>;

Log read_log(const std::filesystem::path& path) {
  Log log;
  for (const auto& line : read_lines(path)) {
    // A run that was killed may have left half a line.
    const auto entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!entry.contains("step") || !entry["step"].is_number()) continue;
    for (const auto& [key, value] : entry.items()) {
      if (value.is_number()) log[key].push_back({entry["step"].get<double>(), value.get<double>()});
    }
  }
  return log;
}

NamedValues summary(const Log& log) {
  NamedValues rows;
  if (log.contains("step")) rows.emplace_back("steps", fmt::format("{:.0f}", log.at("step").back().y));
  if (log.contains("epoch")) rows.emplace_back("epochs", fmt::format("{:.4g}", log.at("epoch").back().y));
  if (log.contains("seconds")) rows.emplace_back("time", clock_time(log.at("seconds").back().y));
  if (log.contains("loss")) rows.emplace_back("last training loss", fmt::format("{:.5g}", log.at("loss").back().y));
  if (log.contains("valid_loss")) {
    const Point best = std::ranges::min(log.at("valid_loss"), {}, &Point::y);
    rows.emplace_back("best validation loss", fmt::format("{:.5g} at step {:.0f}", best.y, best.x));
  }
  if (log.contains("frames_per_s")) {
    auto speeds = log.at("frames_per_s");
    std::ranges::sort(speeds, {}, &Point::y);
    rows.emplace_back("median speed", fmt::format("{:.0f} frames a second", speeds[speeds.size() / 2].y));
  }
  return rows;
}

std::string charts(Log log) {
  std::vector<Curve> losses = {{"training", log["loss"]}, {"validation", log["valid_loss"]}};
  std::string html = line_chart("Loss", "step", losses);
  // The first steps' high loss flattens all that follows.
  if (constexpr size_t kLongRun = 10; log["step"].size() >= kLongRun) {
    const double start = log["step"].back().x / 4;
    for (auto& curve : losses) std::erase_if(curve.points, [&](const Point& point) { return point.x < start; });
    html += line_chart("Loss after the first quarter", "step", losses);
  }
  return html + line_chart("Frames a second", "step", {{"speed", log["frames_per_s"]}}) +
         line_chart("Learning rate", "step", {{"rate", log["learning_rate"]}});
}

}  // namespace

void write_training_page(const std::filesystem::path& folder, const Settings& settings) {
  const Log log = read_log(folder / "log.jsonl");
  NamedValues values;
  for (const auto& setting : settings.all()) {
    if (auto value = setting.print(); !value.empty()) values.emplace_back(setting.name, std::move(value));
  }
  const std::string body =
      fmt::format("{}<h2>Curves</h2>\n<div class=\"figures wide\">\n{}</div>\n<h2>Settings</h2>\n{}",
                  name_value_table(summary(log)), charts(log), name_value_table(values));
  write_file(folder / "report.html", html_page(fmt::format("Training of {}", folder.string()), body));
}

}  // namespace quell
