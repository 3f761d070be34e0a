#include "report/evaluation.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <variant>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "features/io/audio_reader.h"
#include "features/io/sources.h"
#include "features/metrics/distortion.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// The partner in `source` of each clean file that has one. The files of `source` that have none are skipped.
std::map<std::string, fs::path> partners_in(const fs::path& source, const std::vector<SourceFile>& clean,
                                            const fs::path& clean_source, std::vector<SkippedFile>& skipped) {
  const auto files = list_source(source);
  std::map<std::string, fs::path> partners;
  std::set<fs::path> paired;
  for (const auto& pair : match_files(clean, files).pairs) {
    partners[pair.name] = pair.second;
    paired.insert(pair.second);
  }
  for (const auto& file : files) {
    if (paired.contains(file.path)) continue;
    skipped.push_back({file.path, FileError(file.path, "has no partner in {}", clean_source.string()).what(), true});
  }
  return partners;
}

std::vector<Recording> find_recordings(const ScoreOptions& options, std::vector<SkippedFile>& skipped) {
  const auto clean = list_source(options.clean);
  auto enhanced = partners_in(options.enhanced, clean, options.clean, skipped);
  decltype(enhanced) noisy;
  if (!options.noisy.empty()) noisy = partners_in(options.noisy, clean, options.clean, skipped);

  std::vector<Recording> recordings;
  for (const auto& [path, name] : clean) {
    if (enhanced.contains(name) && (options.noisy.empty() || noisy.contains(name))) {
      recordings.push_back({name, path, enhanced[name], noisy[name]});
    } else {
      const fs::path& source = enhanced.contains(name) ? options.noisy : options.enhanced;
      skipped.push_back({path, FileError(path, "has no partner in {}", source.string()).what(), true});
    }
  }
  return recordings;
}

/// A file that is sound, but that the measures have no value for.
class Unscorable : public FileError {
 public:
  using FileError::FileError;
};

/// Gives the scores of one version of a recording, and its shift in milliseconds.
std::pair<Scores, double> score_version(const MonoAudio& clean, const SourcePair& pair, Reporter& reporter) {
  const auto samples = read_mono(pair.second, reporter, clean.rate).samples;
  const int64_t length = common_length(pair, std::ssize(clean.samples), std::ssize(samples), clean.rate);
  const auto reference = std::span(clean.samples).first(length), degraded = std::span(samples).first(length);
  try {
    const Scores scores = score_signal(reference, degraded, clean.rate);
    return {scores, 1000.0 * time_shift(reference, degraded) / clean.rate};
  } catch (const Error& error) {
    throw Unscorable(pair.second, "{}", error.what());
  }
}

std::variant<ScoredFile, SkippedFile> score_recording(const Recording& recording, int rate, Reporter& reporter) {
  try {
    const MonoAudio clean = read_mono(recording.clean, reporter, rate);
    ScoredFile file{.recording = recording, .seconds = static_cast<double>(clean.samples.size()) / clean.rate};
    std::tie(file.enhanced, file.shift_ms) =
        score_version(clean, {recording.name, recording.clean, recording.enhanced}, reporter);
    if (!recording.noisy.empty()) {
      std::tie(file.noisy, file.noisy_shift_ms) =
          score_version(clean, {recording.name, recording.clean, recording.noisy}, reporter);
    }
    return file;
  } catch (const Unscorable& error) {
    return SkippedFile{recording.enhanced, error.what(), false};
  } catch (const Error& error) {
    return SkippedFile{recording.enhanced, error.what(), true};
  }
}

void warn_of_shifts(const std::vector<ScoredFile>& files, Reporter& reporter) {
  std::vector<std::string> shifted;
  const auto note = [&](const fs::path& path, double shift_ms) {
    if (shift_ms == 0) return;
    shifted.push_back(
        fmt::format("{} ({:.2f} ms {})", path.string(), std::abs(shift_ms), shift_ms > 0 ? "late" : "early"));
  };
  for (const auto& file : files) {
    note(file.recording.enhanced, file.shift_ms);
    note(file.recording.noisy, file.noisy_shift_ms);
  }
  if (shifted.empty()) return;
  reporter.warn(fmt::format("{} shifted in time, which spoils the scores: {}", counted(std::ssize(shifted), "file"),
                            abridged(shifted)));
}

}  // namespace

void ScoreOptions::declare(Settings& settings) {
  settings.add("clean", clean, "SRC", "the references: a file, a folder or a list").required();
  settings.add("enhanced", enhanced, "SRC", "what is scored").required();
  settings.add("noisy", noisy, "SRC", "the input of the enhancement, to show before, after and the gain");
  settings.add("rate", rate, {kMinAudioRate, kMaxAudioRate}, "score at this rate, instead of each reference's")
      .value_name = "HZ";
}

double ScoredFile::value(Stage stage, size_t measure) const {
  if (stage == Stage::gain) return enhanced[measure] - noisy[measure];
  return (stage == Stage::noisy ? noisy : enhanced)[measure];
}

int64_t Evaluation::shifted_count() const {
  return std::ranges::count_if(files, [](const auto& file) { return file.shift_ms != 0 || file.noisy_shift_ms != 0; });
}

std::vector<Stage> Evaluation::stages() const {
  if (has_noisy()) return {Stage::noisy, Stage::enhanced, Stage::gain};
  return {Stage::enhanced};
}

std::vector<double> Evaluation::values(Stage stage, size_t measure) const {
  std::vector<double> column;
  column.reserve(files.size());
  for (const auto& file : files) column.push_back(file.value(stage, measure));
  return column;
}

std::string_view stage_name(Stage stage) {
  if (stage == Stage::gain) return "gain";
  return stage == Stage::noisy ? "noisy" : "enhanced";
}

Evaluation evaluate(const ScoreOptions& options, int threads, Reporter& reporter) {
  Evaluation evaluation{.options = options};
  const auto recordings = find_recordings(options, evaluation.skipped);
  if (recordings.empty()) {
    std::vector<std::string> paths;
    paths.reserve(evaluation.skipped.size());
    for (const auto& file : evaluation.skipped) paths.push_back(file.path);
    throw Error("no file has a partner of the same name: {}", abridged(paths));
  }

  std::vector<std::variant<ScoredFile, SkippedFile>> outcomes(recordings.size());
  std::atomic<int64_t> done = 0;
  ThreadPool(threads).for_each(std::ssize(recordings), [&](int64_t i) {
    outcomes[i] = score_recording(recordings[i], options.rate.value_or(0), reporter);
    reporter.progress("Scoring", ++done, std::ssize(recordings), "");
  });
  for (auto& outcome : outcomes) {
    if (auto* file = std::get_if<ScoredFile>(&outcome)) {
      evaluation.files.push_back(std::move(*file));
    } else {
      evaluation.skipped.push_back(std::get<SkippedFile>(outcome));
    }
  }
  for (const auto& file : evaluation.skipped) reporter.warn(fmt::format("{}; left out", file.message));
  warn_of_shifts(evaluation.files, reporter);
  if (evaluation.files.empty()) throw Error("no file could be scored");
  return evaluation;
}

}  // namespace quell
