#include "score/training_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/read_file.h"
#include "base/text.h"
#include "score/chart.h"

namespace quell {
namespace {

/// Each number of the log by its key, against the step.
using Log = std::map<std::string, std::vector<Point>>;

constexpr std::pair<const char*, const char*> kValidMeasures[] = {{"valid_stoi", "STOI"},
                                                                  {"valid_si_sdr", "SI-SDR (dB)"}};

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
    for (const auto& [key, title] : kValidMeasures) {
      if (!log.contains(key)) continue;
      const auto found = std::ranges::find(log.at(key), best.x, &Point::x);
      if (found != log.at(key).end()) rows.emplace_back(fmt::format("its {}", title), fmt::format("{:.3f}", found->y));
    }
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
  for (const auto& [key, title] : kValidMeasures)
    html += line_chart(fmt::format("Validation {}", title), "step", {{"validation", log[key]}});
  return html + line_chart("Frames a second", "step", {{"speed", log["frames_per_s"]}}) +
         line_chart("Learning rate", "step", {{"rate", log["learning_rate"]}});
}

}  // namespace

std::string training_page(const std::filesystem::path& log_path, const TrainingPage& page) {
  const Log log = read_log(log_path);
  std::string body;
  if (const double step = log.contains("step") ? log.at("step").back().y : 0; step < page.total_steps)
    body = fmt::format("<p id=\"unfinished\">As of step {:.0f} of {}.</p>\n", step, page.total_steps);
  body += fmt::format("{}<h2>Curves</h2>\n<div class=\"figures wide\">\n{}</div>\n", name_value_table(summary(log)),
                      charts(log));
  if (!page.examples.empty()) body += "<h2>Examples</h2>\n<p>Held-out recordings, through the best model so far.</p>\n";
  for (const auto& [name, versions] : page.examples)
    body += fmt::format("<h3>{}</h3>\n{}", escaped(name), audio_figures(versions));
  body += "<h2>Settings</h2>\n" + name_value_table(page.settings);
  return html_page(fmt::format("Training of {}", log_path.parent_path().string()), body);
}

}  // namespace quell
