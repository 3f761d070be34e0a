#include "score/evaluation.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <variant>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "io/mono_audio.h"
#include "io/pairing.h"
#include "score/joined_tables.h"
#include "score/measures/alignment.h"
#include "score/measures/scores.h"
#include "score/measures/stoi.h"

namespace quell {
namespace {

ScoredVersion score_version(Mono<SampleStore>& clean, const SourceFile& clean_file, const SourceFile& version,
                            Reporter& reporter) {
  constexpr int64_t kAlignedSamples = 1 << 19;
  SampleStore& reference = clean.samples;
  SampleStore degraded = store_mono(version.path, reporter, clean.rate, version.part).samples;
  const int64_t whole_length = reference.size();
  const int64_t length =
      common_length({version.name, clean_file.path, version.path}, whole_length, degraded.size(), clean.rate);
  reference.set_size(length);
  degraded.set_size(length);
  try {
    const Scores scores = score_signal(reference, degraded, clean.rate);
    const int64_t start = std::min(length, kAlignedSamples);
    const int64_t lag = find_alignment(reference.at(0, start), degraded.at(0, start), clean.rate).lag;
    reference.set_size(whole_length);
    return {{scores.begin(), scores.end()}, 1000.0 * lag / clean.rate, is_silent(degraded)};
  } catch (const FileError&) {
    throw;
  } catch (const TooLittleSpeech& error) {
    throw TooLittleSpeech("{}: {}", version.path.string(), error.what());
  } catch (const Error& error) {
    throw FileError(version.path, "{}", error.what());
  }
}

std::variant<ScoredFile, SkippedFile> score_recording(const RecordingFiles& recording, int rate, Reporter& reporter) {
  const bool has_reference = !recording.clean.path.empty();
  const SourceFile& leading = has_reference ? recording.clean : recording.versions.front();
  ScoredFile file{recording};
  const auto skipped = [&](const Error& error, bool is_error) {
    return SkippedFile{recording.versions[file.versions.size()].path, error.what(), is_error};
  };
  try {
    auto audio = store_mono(leading.path, reporter, rate, leading.part);
    file.seconds = static_cast<double>(audio.samples.size()) / audio.rate;
    for (const SourceFile& version : recording.versions)
      file.versions.push_back(has_reference ? score_version(audio, leading, version, reporter) : ScoredVersion());
    return file;
  } catch (const TooLittleSpeech& error) {
    return skipped(error, false);
  } catch (const Error& error) {
    return skipped(error, true);
  }
}

void warn_of_oddities(const std::vector<ScoredFile>& files, Reporter& reporter) {
  std::vector<std::string> shifted, silent;
  for (const ScoredFile& file : files) {
    for (size_t index = 0; const ScoredVersion& version : file.versions) {
      const std::string path = file.recording.versions[index++].path;
      if (version.is_silent) silent.push_back(path);
      if (const double ms = version.shift_ms; ms != 0)
        shifted.push_back(fmt::format("{} ({:.2f} ms {})", path, std::abs(ms), ms > 0 ? "late" : "early"));
    }
  }
  const auto warn = [&](const std::vector<std::string>& paths, std::string_view fault) {
    if (!paths.empty())
      reporter.warn(fmt::format("{} {}: {}", counted(std::ssize(paths), "file"), fault, abridged(paths)));
  };
  warn(shifted, "shifted in time, which spoils the scores");
  warn(silent, "silent, and scored as such");
}

void keep_shown_measures(Evaluation& evaluation) {
  if (evaluation.options.shown_measures.empty()) return;
  std::vector<std::string> keys(evaluation.measures.size());
  std::ranges::transform(evaluation.measures, keys.begin(), &Measure::key);
  std::vector<size_t> kept;
  for (const std::string_view word : split(evaluation.options.shown_measures, ',')) {
    const auto found = std::ranges::find(keys, Measure::named(word).key);
    if (found == keys.end()) throw UsageError("--measures has '{}', but there are {}", word, abridged(keys));
    kept.push_back(found - keys.begin());
  }
  const auto keep = [&]<class Item>(std::vector<Item>& items) {
    const std::vector<Item> all = std::exchange(items, {});
    for (const size_t index : kept) items.push_back(all[index]);
  };
  keep(evaluation.measures);
  for (ScoredFile& file : evaluation.files) {
    for (ScoredVersion& version : file.versions) keep(version.values);
  }
}

}  // namespace

double Series::value(const ScoredFile& file, size_t measure) const {
  return file.versions[version].values[measure] - (baseline ? file.versions[*baseline].values[measure] : 0);
}

std::vector<double> values_of(std::span<const ScoredFile> files, const Series& series, size_t measure) {
  std::vector<double> values;
  for (const ScoredFile& file : files) {
    if (const double value = series.value(file, measure); !std::isnan(value)) values.push_back(value);
  }
  return values;
}

std::vector<Series> Evaluation::series() const {
  std::vector<Series> all;
  if (has_noisy()) all.push_back(noisy());
  for (size_t index = 0; index < systems(); ++index) all.push_back(system(index));
  for (size_t index = 1; index < systems(); ++index) all.push_back(difference(index));
  if (has_noisy() && systems() == 1) all.push_back(gain(0));
  return all;
}

std::vector<Group> Evaluation::groups() const {
  std::vector<Group> all;
  for (size_t column = 0; column < options.group_by.size(); ++column) {
    // Numbers come first, in their own order.
    std::map<std::pair<double, std::string>, std::vector<ScoredFile>> sorted;
    for (const ScoredFile& file : files) {
      const std::string& label = file.labels[column];
      sorted[{std::fmin(to_number<double>(label).value_or(INFINITY), INFINITY), label}].push_back(file);
    }
    for (auto& [key, members] : sorted) all.push_back({options.group_by[column], key.second, std::move(members)});
  }
  return all;
}

int64_t Evaluation::shifted_count(size_t index) const {
  return std::ranges::count_if(files, [&](const ScoredFile& file) {
    return file.versions[index].shift_ms != 0 || (has_noisy() && file.versions.back().shift_ms != 0);
  });
}

int64_t Evaluation::silent_count(size_t index) const {
  return std::ranges::count_if(files, [&](const ScoredFile& file) { return file.versions[index].is_silent; });
}

Evaluation evaluate(const ScoreOptions& options, ScorePlan plan, int threads, Reporter& reporter) {
  // Read first, so that a fault in them does not cost the whole job.
  const JoinedTables tables(options);
  Evaluation evaluation{.options = options, .skipped = std::move(plan.skipped)};
  if (!options.clean.empty())
    std::ranges::transform(kScoreKeys, std::back_inserter(evaluation.measures), Measure::named);

  const std::vector<RecordingFiles>& recordings = plan.recordings;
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
  warn_of_oddities(evaluation.files, reporter);
  if (evaluation.files.empty()) throw Error("no file could be scored");
  tables.join(evaluation, reporter);
  keep_shown_measures(evaluation);
  return evaluation;
}

}  // namespace quell
