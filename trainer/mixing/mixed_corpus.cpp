#include "trainer/mixing/mixed_corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "io/audio_writer.h"
#include "io/failures.h"
#include "io/lists.h"
#include "io/paths.h"
#include "io/sources.h"
#include "trainer/mixing/mixture.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "manifest.csv";

/// Reads only as far as the first sample that is more than dither away from where its channel began.
bool is_audible(const SourceFile& file) {
  Reporter unheard;  // Any damage is reported when the file is mixed.
  AudioReader reader(file.path, unheard, {}, 0, file.part);
  const size_t channels = reader.format().channels;
  std::vector<float> block(1024 * channels), first;
  for (auto samples = reader.read(block); !samples.empty(); samples = reader.read(block)) {
    if (first.empty()) first.assign(samples.data(), samples.data() + channels);
    for (size_t i = 0; i < samples.size(); ++i) {
      if (std::abs(samples[i] - first[i % channels]) > 2.0 / 32768) return true;
    }
  }
  return false;
}

/// Opens every file, so that the pairs are planned without the bad ones.
std::vector<SourceFile> audible_files(const std::vector<fs::path>& sources, std::string_view kind, Outputs& outputs,
                                      ThreadPool& pool, Reporter& reporter, Failures& failures) {
  std::vector<SourceFile> files;
  for (const auto& source : sources) {
    std::vector<SourceFile> found = list_source(source, Content::audio, reporter, failures);
    outputs.drop_own(source, found, reporter);
    outputs.add_inputs(found);
    for (const fs::path& list : {source, segments_beside(source)}) outputs.add_input(list);
    std::ranges::move(found, std::back_inserter(files));
  }
  std::vector<std::optional<bool>> audible(files.size());
  std::atomic<int64_t> done = 0;
  pool.for_each(std::ssize(files), [&](int64_t i) {
    failures.attempt([&] { audible[i] = is_audible(files[i]); });
    reporter.progress(fmt::format("Checking {}", kind), ++done, std::ssize(files), "");
  });
  std::vector<SourceFile> kept;
  for (size_t i = 0; i < files.size(); ++i) {
    if (audible[i].value_or(false)) {
      kept.push_back(files[i]);
    } else if (audible[i].has_value()) {
      reporter.warn(fmt::format("{}: is silent; passed over", files[i].path.string()));
    }
  }
  if (kept.empty()) throw Error("all the {} is silent or cannot be read", kind);
  return kept;
}

/// One pair to write.
struct Job {
  int64_t index;  // Its row in the manifest, which also keys its random numbers.
  const SourceFile *speech, *noise;
  double snr;

  std::string file_name() const { return fmt::format("{}_snr{}.wav", speech->name, snr); }
};

/// Deals the noises out like cards, so that each is used about as often. Jobs with one noise come together.
std::vector<Job> plan_jobs(const std::vector<SourceFile>& speech, const std::vector<SourceFile>& noise,
                           const MixOptions& options) {
  std::vector<Job> jobs;
  for (const auto& file : speech) {
    if (leaves_folder(file.name))
      throw FileError(file.path, "its key '{}' would lead out of the output folder", file.name);
    for (const double snr : options.snrs) jobs.push_back({.index = std::ssize(jobs), .speech = &file, .snr = snr});
  }
  std::vector<size_t> deck(noise.size());
  std::iota(deck.begin(), deck.end(), 0);
  Random random(options.seed, RandomUse::mixing);
  random.shuffle(std::span(deck));
  random.shuffle(std::span(jobs));
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i].noise = &noise[deck[i * deck.size() / jobs.size()]];
  return jobs;
}

/// Claims the corpus's files, and gives those of an earlier corpus that it would leave behind, which are to go.
std::vector<fs::path> claim_corpus(const fs::path& out, const std::vector<Job>& jobs, Outputs& outputs) {
  outputs.claim(out / kManifest);
  std::vector<fs::path> left_over;
  for (const char* side : {"clean", "noisy"}) {
    std::set<fs::path> planned;
    for (const Job& job : jobs) outputs.claim(*planned.insert((out / side / job.file_name()).lexically_normal()).first);
    if (!fs::exists(out / side)) continue;
    for (const SourceFile& file : scan_source(out / side).files) {
      if (planned.contains(file.path.lexically_normal())) continue;
      if (outputs.is_input(file.path) || !outputs.origin_of(file.path))
        throw FileError(file.path, "would lie among the pairs without being one of them; choose another --out");
      if (!outputs.overwrites())
        throw FileError(file.path, "is of another corpus; --overwrite removes that, or choose another --out");
      left_over.push_back(file.path);
    }
  }
  return left_over;
}

/// Writes pairs, keeping the last noise for the next one.
class PairWriter {
 public:
  PairWriter(const MixOptions& options, const Outputs& outputs, Reporter& reporter)
      : options_(options), outputs_(outputs), reporter_(reporter) {}

  /// Returns the pair's line of the manifest.
  std::string write(const Job& job) {
    constexpr double kSnrTolerance = 0.1;
    auto [rate, samples] = store_mono(job.speech->path, reporter_, options_.rate.value_or(0), job.speech->part);
    const MixSignal speech(std::move(samples));
    const MixSignal& noise = noise_at(*job.noise, rate);
    Random random(options_.seed, RandomUse::mixing, job.index + 1);
    Mixture mixture(speech, noise, rate, random);
    const auto& range = options_.gain_range;
    try {
      mixture.set_levels(job.snr, range.empty() ? 1 : std::pow(10, random.uniform(range[0], range[1]) / 20));
    } catch (const Error& error) {
      throw FileError(job.speech->path, "cannot be mixed with {}: {}", job.noise->path.string(), error.what());
    }
    const std::string name = job.file_name();
    if (const double snr = mixture.snr(); std::abs(snr - job.snr) > kSnrTolerance)
      reporter_.warn(fmt::format("{}: the noise is too faint for 16 bits, so the SNR is {:.2f} dB", name, snr));
    AudioWriter clean_file(options_.out / "clean" / name, {.rate = rate}, reporter_);
    AudioWriter noisy_file(options_.out / "noisy" / name, {.rate = rate}, reporter_);
    mixture.for_each_block([&](std::span<const float> clean, std::span<const float> noisy) {
      clean_file.write(clean);
      noisy_file.write(noisy);
    });
    for (AudioWriter* writer : {&clean_file, &noisy_file}) {
      if (OutputFile* file = writer->finish()) outputs_.commit(*file);
    }
    return fmt::format("{},{},{},{},{},{},{},{},{},{}\n", csv_text(name), csv_text(job.speech->path.string()),
                       csv_text(job.noise->path.string()), job.snr, rate, mixture.noise_offset(), mixture.speech_gain(),
                       mixture.noise_gain(), speech.dc, noise.dc);
  }

  static constexpr std::string_view kHeader =
      "file,speech,noise,snr,rate,noise_offset,speech_gain,noise_gain,speech_dc,noise_dc\n";

 private:
  const MixSignal& noise_at(const SourceFile& file, int rate) {
    if (std::exchange(noise_file_, &file) != &file) noise_by_rate_.clear();
    if (!noise_by_rate_.contains(rate))
      noise_by_rate_.emplace(rate, store_mono(file.path, reporter_, rate, file.part).samples);
    const MixSignal& noise = noise_by_rate_.at(rate);
    if (noise.samples.size() == 0) throw FileError(file.path, "is shorter than one sample at {} Hz", rate);
    return noise;
  }

  const MixOptions& options_;
  const Outputs& outputs_;
  Reporter& reporter_;
  const SourceFile* noise_file_ = nullptr;
  std::map<int, MixSignal> noise_by_rate_;
};

}  // namespace

void MixOptions::declare(Settings& settings) {
  settings.add("speech", speech, "SRC", "clean speech: files, folders or lists").required();
  settings.add("noise", noise, "SRC", "noise, of any length and rate").required();
  settings.add("snr", snrs, {-60, 100}, "signal-to-noise ratios in dB, over the active speech").required();
  settings.add("out", out, "DIR", "where noisy/, clean/ and manifest.csv go").required();
  settings.add("seed", seed, {0, 1e18}, "chooses the noises, their offsets and the gains");
  settings.add("gain", gain_range, {-60, 60}, "change each pair's level by a random number of dB in this range")
      .value_name = "LEAST,MOST";
  settings
      .add("rate", rate, {kMinAudioRate, kMaxAudioRate}, "resample to this rate, instead of keeping each speech file's")
      .value_name = "HZ";
}

void MixOptions::validate() const {
  if (std::set(snrs.begin(), snrs.end()).size() != snrs.size()) throw UsageError("--snr has a value twice");
  if (!gain_range.empty() && (gain_range.size() != 2 || gain_range[0] > gain_range[1]))
    throw UsageError("--gain takes the least and the most in dB, such as --gain=-20,5");
}

int64_t write_mixed_corpus(const MixOptions& options, Outputs& outputs, int threads, Reporter& reporter) {
  options.validate();
  ThreadPool pool(threads);
  Failures failures(reporter);
  const auto speech = audible_files(options.speech, "speech", outputs, pool, reporter, failures);
  require_distinct_names(speech);
  const auto noise = audible_files(options.noise, "noise", outputs, pool, reporter, failures);
  const auto jobs = plan_jobs(speech, noise, options);
  const int64_t count = std::ssize(jobs);

  outputs.lock(options.out);
  for (const fs::path& path : claim_corpus(options.out, jobs, outputs)) fs::remove(path);
  // An old manifest must not describe a half-replaced corpus. The new one takes its mode and owner with it.
  OutputFile manifest(options.out / kManifest);
  outputs.remove(manifest);
  std::vector<std::string> rows(count);
  std::atomic<int64_t> done = 0;
  // Long runs of jobs decode a noise seldom, and several runs for each thread keep them all busy.
  const int64_t runs = std::min<int64_t>(count, 8 * threads);
  pool.for_each(runs, [&](int64_t run) {
    PairWriter writer(options, outputs, reporter);
    for (int64_t i = run * count / runs; i < (run + 1) * count / runs; ++i) {
      rows[jobs[i].index] = writer.write(jobs[i]);
      reporter.progress("Mixing", ++done, count, "");
    }
  });
  manifest.append(fmt::format("{}{}", PairWriter::kHeader, fmt::join(rows, "")));
  outputs.commit(manifest);
  failures.throw_if_any();
  return count;
}

}  // namespace quell
