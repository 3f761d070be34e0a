#include "features/io/mixed_corpus.h"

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
#include "features/io/audio_writer.h"
#include "features/io/output_file.h"
#include "features/io/paths.h"
#include "features/io/sources.h"
#include "features/mixture.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// Reads only as far as the first sample that is above one step of 16-bit audio.
bool is_audible(const fs::path& path) {
  Reporter unheard;  // Any damage is reported when the file is mixed.
  AudioReader reader(path, unheard);
  const int channels = reader.format().channels;
  std::vector<float> block(1024 * channels);
  for (auto samples = reader.read(block); !samples.empty(); samples = reader.read(block)) {
    for (auto frame = samples.begin(); frame != samples.end(); frame += channels) {
      if (std::abs(std::accumulate(frame, frame + channels, 0.0) / channels) > 1.0 / 32768) return true;
    }
  }
  return false;
}

/// Opens every file, so that a bad one stops the job before anything is written.
std::vector<SourceFile> audible_files(const std::vector<fs::path>& sources, std::string_view kind, ThreadPool& pool,
                                      Reporter& reporter) {
  std::vector<SourceFile> files;
  for (const auto& source : sources) std::ranges::move(list_source(source), std::back_inserter(files));
  std::vector<char> audible(files.size());
  std::atomic<int64_t> done = 0;
  pool.for_each(std::ssize(files), [&](int64_t i) {
    audible[i] = is_audible(files[i].path) ? 1 : 0;
    reporter.progress(fmt::format("Checking {}", kind), ++done, std::ssize(files), "");
  });
  std::vector<SourceFile> kept;
  for (size_t i = 0; i < files.size(); ++i) {
    if (audible[i] != 0) {
      kept.push_back(files[i]);
    } else {
      reporter.warn(fmt::format("{}: is silent; passed over", files[i].path.string()));
    }
  }
  if (kept.empty()) throw Error("all the {} is silent", kind);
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

/// Writes pairs, keeping the last noise for the next one.
class PairWriter {
 public:
  PairWriter(const MixOptions& options, Reporter& reporter) : options_(options), reporter_(reporter) {}

  /// Returns the pair's line of the manifest.
  std::string write(const Job& job) {
    constexpr double kSnrTolerance = 0.1;
    const auto [rate, speech] = read_mono(job.speech->path, reporter_, options_.rate.value_or(0));
    const auto& noise = noise_at(*job.noise, rate);
    Random random(options_.seed, RandomUse::mixing, job.index + 1);
    const int64_t offset = choose_noise_offset(speech, noise, rate, random);
    const auto& range = options_.gain_range;
    const double gain = range.empty() ? 1 : std::pow(10, random.uniform(range[0], range[1]) / 20);

    Mixture mixture;
    try {
      mixture = mix_at_snr(speech, looped_excerpt(noise, offset, std::ssize(speech)), rate, job.snr, gain);
    } catch (const Error& error) {
      throw FileError(job.speech->path, "cannot be mixed with {}: {}", job.noise->path.string(), error.what());
    }
    const std::string name = job.file_name();
    if (const double snr = active_snr(mixture.clean, mixture.noisy, rate); std::abs(snr - job.snr) > kSnrTolerance)
      reporter_.warn(fmt::format("{}: the noise is too faint for 16 bits, so the SNR is {:.2f} dB", name, snr));
    write_mono(options_.out / "clean" / name, {rate, std::move(mixture.clean)}, reporter_);
    write_mono(options_.out / "noisy" / name, {rate, std::move(mixture.noisy)}, reporter_);
    return fmt::format("{},{},{},{},{},{},{},{}\n", csv_text(name), csv_text(job.speech->path.string()),
                       csv_text(job.noise->path.string()), job.snr, rate, offset, mixture.speech_gain,
                       mixture.noise_gain);
  }

  static constexpr std::string_view kHeader = "file,speech,noise,snr,rate,noise_offset,speech_gain,noise_gain\n";

 private:
  const std::vector<float>& noise_at(const SourceFile& file, int rate) {
    if (std::exchange(noise_file_, &file) != &file) noise_by_rate_.clear();
    auto& samples = noise_by_rate_[rate];
    if (samples.empty()) samples = read_mono(file.path, reporter_, rate).samples;
    if (samples.empty()) throw FileError(file.path, "is shorter than one sample at {} Hz", rate);
    return samples;
  }

  const MixOptions& options_;
  Reporter& reporter_;
  const SourceFile* noise_file_ = nullptr;
  std::map<int, std::vector<float>> noise_by_rate_;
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

int64_t write_mixed_corpus(const MixOptions& options, int threads, Reporter& reporter) {
  options.validate();
  ThreadPool pool(threads);
  const auto speech = audible_files(options.speech, "speech", pool, reporter);
  require_distinct_names(speech);
  const auto noise = audible_files(options.noise, "noise", pool, reporter);
  const auto jobs = plan_jobs(speech, noise, options);
  const int64_t count = std::ssize(jobs);

  // An old manifest must not describe a half-replaced corpus.
  const fs::path manifest = options.out / "manifest.csv";
  fs::remove(manifest);
  std::vector<std::string> rows(count);
  std::atomic<int64_t> done = 0;
  // Long runs of jobs decode a noise seldom, and several runs for each thread keep them all busy.
  const int64_t runs = std::min<int64_t>(count, 8 * threads);
  pool.for_each(runs, [&](int64_t run) {
    PairWriter writer(options, reporter);
    for (int64_t i = run * count / runs; i < (run + 1) * count / runs; ++i) {
      rows[jobs[i].index] = writer.write(jobs[i]);
      reporter.progress("Mixing", ++done, count, "");
    }
  });
  write_file(manifest, fmt::format("{}{}", PairWriter::kHeader, fmt::join(rows, "")));

  if (const int64_t others = std::ssize(list_source(options.out / "noisy")) - count; others > 0)
    reporter.warn(
        fmt::format("{} also holds {} from before", (options.out / "noisy").string(), counted(others, "file")));
  return count;
}

}  // namespace quell
