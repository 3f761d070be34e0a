#include "score/score_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "score/audio_figure.h"
#include "score/chart.h"
#include "score/html.h"
#include "score/score_tables.h"

namespace quell {
namespace {

constexpr int kExcerptSeconds = 12;

std::string summary(const Evaluation& evaluation) {
  const auto& options = evaluation.options;
  NamedValues sources = {{"clean", options.clean}, {"enhanced", options.enhanced}};
  if (evaluation.has_noisy()) sources.emplace_back("noisy", options.noisy);
  std::string html = name_value_table(sources);
  html += fmt::format("<h2>Summary</h2>\n<p>{}. Means with 95% intervals.</p>\n", format_counts(evaluation));
  if (const auto shifted = evaluation.shifted_count(); shifted > 0)
    html += fmt::format("<p class=\"warning\">Shifted in time, which spoils their scores: {} of them.</p>\n", shifted);

  html += "<div class=\"scroll\"><table><thead><tr><td></td>";
  for (const auto& measure : kMeasures) {
    html += fmt::format("<th>{}<br><small>{} is better</small></th>", measure.title,
                        measure.higher_is_better ? "higher" : "lower");
  }
  html += "</tr></thead><tbody>\n";
  for (const Stage stage : evaluation.stages()) {
    html += fmt::format("<tr><th scope=\"row\">{}</th>", stage_name(stage));
    for (size_t measure = 0; measure < kMeasures.size(); ++measure)
      html += fmt::format("<td>{}</td>", format_mean(evaluation, stage, measure));
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string left_out(const Evaluation& evaluation) {
  if (evaluation.skipped.empty()) return "";
  std::string html = "<h2>Left out</h2>\n<ul class=\"scroll\">\n";
  for (const auto& file : evaluation.skipped) html += fmt::format("<li>{}</li>\n", escaped(file.message));
  return html + "</ul>\n";
}

std::string distributions(const Evaluation& evaluation) {
  std::string html = "<h2>Distributions</h2>\n<div class=\"figures\">\n";
  for (size_t measure = 0; measure < kMeasures.size(); ++measure) {
    std::vector<Sample> samples;
    for (const Stage stage : evaluation.stages()) {
      if (stage != Stage::gain) samples.push_back({std::string(stage_name(stage)), evaluation.values(stage, measure)});
    }
    html += histogram(kMeasures[measure].title, samples);
  }
  return html + "</div>\n";
}

std::string example(std::string_view rank, const ScoredFile& file, const Evaluation& evaluation) {
  Reporter unheard;  // Any damage was reported when the files were scored.
  int rate = evaluation.options.rate.value_or(0);
  std::vector<std::pair<std::string, MonoAudio>> versions;
  const auto add = [&](std::string name, const SourceFile& version) {
    Excerpt part = version.part;
    part.end = std::min(part.end, part.start + std::min<double>(file.seconds, kExcerptSeconds));
    MonoAudio audio = read_mono(version.path, unheard, rate, part);
    rate = audio.rate;
    versions.emplace(versions.begin(), std::move(name), std::move(audio));
  };
  const auto with_score = [&](Stage stage) {
    return fmt::format("{}, SI-SDR {:.1f} dB", stage_name(stage), file.value(stage, kSiSdrIndex));
  };
  add("clean", file.recording.clean);
  add(with_score(Stage::enhanced), file.recording.enhanced);
  if (evaluation.has_noisy()) add(with_score(Stage::noisy), file.recording.noisy);
  return fmt::format("<h3>{}: {}</h3>\n<div class=\"figures\">\n{}</div>\n", rank, escaped(file.recording.name),
                     audio_figures(versions));
}

std::string examples(const Evaluation& evaluation) {
  const Stage stage = evaluation.stages().back();
  auto ranked = evaluation.files;
  std::ranges::sort(ranked, std::greater(), [&](const auto& file) { return file.value(stage, kSiSdrIndex); });
  std::string html = fmt::format(
      "<h2>Examples</h2>\n<p>Ranked by {}SI-SDR. Up to {} s of each; the colours span 80 dB. "
      "Click a spectrogram to play from there.</p>\n",
      stage == Stage::gain ? "the gain in " : "", kExcerptSeconds);
  if (ranked.size() > 1) html += example("Best", ranked.front(), evaluation);
  if (ranked.size() != 2) html += example("Typical", ranked[ranked.size() / 2], evaluation);
  if (ranked.size() > 1) html += example("Worst", ranked.back(), evaluation);
  return html;
}

std::string file_table(const Evaluation& evaluation) {
  auto stages = evaluation.stages();
  std::erase(stages, Stage::noisy);
  const auto heading = [](std::string_view title) { return fmt::format("<th><button>{}</button></th>", title); };
  const bool shows_shift = evaluation.shifted_count() > 0;
  std::string html = "<h2>Files</h2>\n<p>Click a heading to sort.</p>\n";
  html += R"(<div class="scroll"><table class="sortable"><thead><tr>)" + heading("file") + heading("seconds");
  for (const auto& measure : kMeasures) {
    for (const Stage stage : stages) html += heading(stage == Stage::gain ? "gain" : measure.title);
  }
  html += (shows_shift ? heading("shift (ms)") : "") + "</tr></thead><tbody>\n";
  for (const auto& file : evaluation.files) {
    html += fmt::format("<tr><th scope=\"row\">{}</th><td>{:.1f}</td>", escaped(file.recording.name), file.seconds);
    for (size_t measure = 0; measure < kMeasures.size(); ++measure) {
      for (const Stage stage : stages)
        html += fmt::format("<td>{}</td>", format_score(file.value(stage, measure), stage, measure));
    }
    html += (shows_shift ? fmt::format("<td>{:.2f}</td>", file.shift_ms) : "") + "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace

std::string score_page(const Evaluation& evaluation) {
  return html_page("Scores", summary(evaluation) + left_out(evaluation) + distributions(evaluation) +
                                 examples(evaluation) + file_table(evaluation));
}

}  // namespace quell
