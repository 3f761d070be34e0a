#include "score/score_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "score/audio_figure.h"
#include "score/chart.h"
#include "score/html.h"
#include "score/summary.h"

namespace quell {
namespace {

constexpr int kExcerptSeconds = 12;

std::string means(const MeansTable& table, const Evaluation& evaluation) {
  std::string html = table.title.empty() ? "" : fmt::format("<h3>{}</h3>\n", escaped(table.title));
  html += R"(<div class="scroll"><table class="means"><thead><tr><td></td>)";
  for (const Measure& measure : evaluation.measures) {
    html += "<th>" + escaped(measure.title);
    if (measure.better != Measure::Better::unknown)
      html +=
          fmt::format("<br><small>{} is better</small>", measure.better == Measure::Better::lower ? "lower" : "higher");
    html += "</th>";
  }
  html += "</tr></thead><tbody>\n";
  for (size_t row = 0; const Series& series : evaluation.series()) {
    html += fmt::format("<tr><th scope=\"row\">{}</th>", escaped(series.name));
    for (const MeanText& cell : table.rows[row++])
      html += fmt::format("<td>{}</td>", cell.is_best ? "<b>" + cell.text() + "</b>" : cell.text());
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string summary(const Evaluation& evaluation) {
  const ScoreOptions& options = evaluation.options;
  NamedValues sources;
  if (!options.clean.empty()) sources.emplace_back("clean", options.clean);
  for (size_t system = 0; system < evaluation.systems(); ++system)
    sources.emplace_back(options.names[system], options.enhanced[system]);
  if (evaluation.has_noisy()) sources.emplace_back("noisy", options.noisy);
  std::string html =
      fmt::format("{}<h2>Summary</h2>\n<p>{}</p>\n", name_value_table(sources), escaped(describe_means(evaluation)));
  for (size_t system = 0; system < evaluation.systems(); ++system) {
    if (const auto shifted = evaluation.shifted_count(system); shifted > 0) {
      html += fmt::format("<p class=\"warning\">Shifted in time, which spoils their scores: {} of {}.</p>\n", shifted,
                          escaped(options.names[system]));
    }
  }
  for (const MeansTable& table : means_tables(evaluation)) html += means(table, evaluation);
  return html;
}

std::string left_out(const Evaluation& evaluation) {
  if (evaluation.skipped.empty()) return "";
  std::string html = "<h2>Left out</h2>\n<ul class=\"scroll\">\n";
  for (const auto& file : evaluation.skipped) html += fmt::format("<li>{}</li>\n", escaped(file.message));
  return html + "</ul>\n";
}

std::string distributions(const Evaluation& evaluation) {
  std::string html = "<h2>Distributions</h2>\n<div class=\"figures\">\n";
  for (size_t measure = 0; measure < evaluation.measures.size(); ++measure) {
    std::vector<Sample> samples;
    for (const Series& series : evaluation.series()) {
      std::vector<double> values = values_of(evaluation.files, series, measure);
      if (!series.baseline && !values.empty()) samples.push_back({series.name, std::move(values)});
    }
    if (!samples.empty()) html += histogram(evaluation.measures[measure].title, samples);
  }
  return html + "</div>\n";
}

std::string example(std::string_view rank, const ScoredFile& file, size_t measure, const Evaluation& evaluation) {
  Reporter unheard;  // Any damage was reported when the files were scored.
  int rate = evaluation.options.rate.value_or(0);
  const auto excerpt = [&](const SourceFile& version) {
    Excerpt part = version.part;
    part.end = std::min(part.end, part.start + std::min<double>(file.seconds, kExcerptSeconds));
    MonoAudio audio = read_mono(version.path, unheard, rate, part);
    rate = audio.rate;
    return audio;
  };
  const RecordingFiles& recording = file.recording;
  const MonoAudio clean = recording.clean.path.empty() ? MonoAudio() : excerpt(recording.clean);
  const Measure& shown = evaluation.measures[measure];
  AudioVersions versions;
  for (const Series& series : evaluation.series()) {
    if (series.baseline) continue;
    const std::string score = format_score(series.value(file, measure), series, shown);
    versions.emplace_back(fmt::format("{}, {} {}", series.name, shown.title, score),
                          excerpt(recording.versions[series.version]));
  }
  versions.emplace_back("clean", clean);
  std::erase_if(versions, [](const auto& version) { return version.second.samples.empty(); });
  return fmt::format("<h3>{}: {}</h3>\n{}", rank, escaped(recording.name), audio_figures(versions));
}

std::string examples(const Evaluation& evaluation) {
  const std::vector<Measure>& measures = evaluation.measures;
  const size_t measure = (std::ranges::find(measures, "si_sdr", &Measure::key) - measures.begin()) % measures.size();
  Series series = evaluation.series().back();
  if (values_of(evaluation.files, series, measure).empty()) series = evaluation.system(0);
  auto ranked = evaluation.files;
  std::erase_if(ranked, [&](const ScoredFile& file) { return std::isnan(series.value(file, measure)); });
  if (ranked.empty()) return "";
  const double sign = measures[measure].better == Measure::Better::lower ? 1 : -1;
  std::ranges::sort(ranked, {}, [&](const ScoredFile& file) { return sign * series.value(file, measure); });

  std::string html = fmt::format(
      "<h2>Examples</h2>\n<p>Ranked by {}: {}. Up to {} s of each; the colours span 80 dB. Click a spectrogram to play "
      "from there. Start another version while one plays, and it goes on from the same place.</p>\n",
      escaped(measures[measure].title), escaped(series.name), kExcerptSeconds);
  if (ranked.size() > 1) html += example("Best", ranked.front(), measure, evaluation);
  if (ranked.size() != 2) html += example("Typical", ranked[ranked.size() / 2], measure, evaluation);
  if (ranked.size() > 1) html += example("Worst", ranked.back(), measure, evaluation);
  return html;
}

std::string file_table(const Evaluation& evaluation) {
  std::vector<Series> all = evaluation.series();
  if (evaluation.has_noisy()) all.erase(all.begin());
  std::vector<size_t> shifted;
  for (size_t system = 0; system < evaluation.systems(); ++system) {
    if (evaluation.shifted_count(system) > 0) shifted.push_back(system);
  }
  const auto heading = [](std::string_view title, std::string_view detail = {}) {
    return fmt::format("<th><button>{}<br><small>{}</small></button></th>", escaped(title), escaped(detail));
  };
  std::string html = "<h2>Files</h2>\n<p>Click a heading to sort.</p>\n";
  html += R"(<div class="scroll"><table class="sortable"><thead><tr>)" + heading("file") + heading("seconds");
  for (const Measure& measure : evaluation.measures) {
    for (const Series& series : all) html += heading(measure.title, series.name);
  }
  for (const size_t system : shifted) html += heading("shift (ms)", evaluation.options.names[system]);
  html += "</tr></thead><tbody>\n";
  for (const ScoredFile& file : evaluation.files) {
    html += fmt::format("<tr><th scope=\"row\">{}</th><td>{:.1f}</td>", escaped(file.recording.name), file.seconds);
    for (size_t measure = 0; measure < evaluation.measures.size(); ++measure) {
      for (const Series& series : all)
        html +=
            fmt::format("<td>{}</td>", format_score(series.value(file, measure), series, evaluation.measures[measure]));
    }
    for (const size_t system : shifted) html += fmt::format("<td>{:.2f}</td>", file.versions[system].shift_ms);
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace

std::string score_page(const Evaluation& evaluation) {
  return html_page("Scores", summary(evaluation) + left_out(evaluation) + distributions(evaluation) +
                                 examples(evaluation) + file_table(evaluation));
}

}  // namespace quell
