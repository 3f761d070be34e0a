#include "score/evaluation.h"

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
#include "io/audio_reader.h"
#include "io/lists.h"
#include "io/sources.h"
#include "score/measures/distortion.h"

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

/// The partner in `source` of each clean file that has one. The files of `source` that have none are skipped.
std::map<std::string, SourceFile> partners_in(const fs::path& source, const std::vector<SourceFile>& clean,
                                              const fs::path& clean_source, ScorePlan& plan, Reporter& reporter) {
  const auto files = find_files(source, plan, reporter);
  std::map<std::string, SourceFile> partners;
  std::set<std::pair<fs::path, Excerpt>> paired;
  for (const auto& pair : match_files(clean, files).pairs) {
    partners[pair.name] = {pair.second, pair.name, pair.second_part};
    paired.emplace(pair.second, pair.second_part);
  }
  for (const auto& [path, name, part] : files) {
    if (paired.contains({path, part})) continue;
    plan.skipped.push_back({path, FileError(path, "has no partner in {}", clean_source.string()).what(), true});
  }
  return partners;
}

/// A file that is sound, but that the measures have no value for.
class Unscorable : public FileError {
 public:
  using FileError::FileError;
};

/// Gives the scores of one version of a recording, and its shift in milliseconds.
std::pair<Scores, double> score_version(Mono<SampleStore>& clean, const fs::path& clean_path, const SourceFile& version,
                                        Reporter& reporter) {
  SampleStore& reference = clean.samples;
  SampleStore degraded = store_mono(version.path, reporter, clean.rate, version.part).samples;
  const int64_t length =
      common_length({version.name, clean_path, version.path}, reference.size(), degraded.size(), clean.rate);
  const int64_t whole_length = reference.size();
  reference.set_size(length);
  degraded.set_size(length);
  try {
    const Scores scores = score_signal(reference, degraded, clean.rate);
    const double shift_ms = 1000.0 * time_shift(reference, degraded) / clean.rate;
    reference.set_size(whole_length);
    return {scores, shift_ms};
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw Unscorable(version.path, "{}", error.what());
  }
}

std::variant<ScoredFile, SkippedFile> score_recording(const RecordingVersions& recording, int rate,
                                                      Reporter& reporter) {
  try {
    const fs::path& clean_path = recording.clean.path;
    auto clean = store_mono(clean_path, reporter, rate, recording.clean.part);
    ScoredFile file{.recording = recording, .seconds = static_cast<double>(clean.samples.size()) / clean.rate};
    std::tie(file.enhanced, file.shift_ms) = score_version(clean, clean_path, recording.enhanced, reporter);
    if (!recording.noisy.path.empty())
      std::tie(file.noisy, file.noisy_shift_ms) = score_version(clean, clean_path, recording.noisy, reporter);
    return file;
  } catch (const Unscorable& error) {
    return SkippedFile{recording.enhanced.path, error.what(), false};
  } catch (const Error& error) {
    return SkippedFile{recording.enhanced.path, error.what(), true};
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
    note(file.recording.enhanced.path, file.shift_ms);
    note(file.recording.noisy.path, file.noisy_shift_ms);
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

ScorePlan plan_scoring(const ScoreOptions& options, Reporter& reporter) {
  ScorePlan plan;
  const auto clean = find_files(options.clean, plan, reporter);
  auto enhanced = partners_in(options.enhanced, clean, options.clean, plan, reporter);
  decltype(enhanced) noisy;
  if (!options.noisy.empty()) noisy = partners_in(options.noisy, clean, options.clean, plan, reporter);

  for (const SourceFile& file : clean) {
    const std::string& name = file.name;
    if (enhanced.contains(name) && (options.noisy.empty() || noisy.contains(name))) {
      plan.recordings.push_back({name, file, enhanced[name], noisy[name]});
    } else {
      const fs::path& source = enhanced.contains(name) ? options.noisy : options.enhanced;
      plan.skipped.push_back({file.path, FileError(file.path, "has no partner in {}", source.string()).what(), true});
    }
  }
  if (!plan.recordings.empty()) return plan;
  std::vector<std::string> paths;
  paths.reserve(plan.skipped.size());
  for (const auto& file : plan.skipped) paths.push_back(file.path);
  throw Error("no file has a partner of the same name: {}", abridged(paths));
}

Evaluation evaluate(const ScoreOptions& options, ScorePlan plan, int threads, Reporter& reporter) {
  Evaluation evaluation{.options = options, .skipped = std::move(plan.skipped)};
  const std::vector<RecordingVersions>& recordings = plan.recordings;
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
