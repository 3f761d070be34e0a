#include "trainer/data/pair_samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "io/audio_reader.h"
#include "io/feature_file.h"
#include "trainer/data/for_each_file.h"
#include "trainer/data/pair_check.h"

namespace quell {
namespace {

bool is_audio_on_disk(const SourcePair& pair) {
  return !holds_features(pair.first, pair.first_part) && !holds_features(pair.second, pair.second_part) &&
         find_pipe(std::span(&pair, 1)).empty();
}

std::vector<PairFinding> examine_sample(TaskContext& context, std::vector<SourcePair> pairs, int rate) {
  constexpr size_t kSampledPairs = 32;
  Random(0, RandomUse::shards).shuffle(std::span(pairs));
  pairs.resize(std::min(pairs.size(), kSampledPairs));
  std::erase_if(pairs, std::not_fn(is_audio_on_disk));
  std::vector<PairFinding> findings(pairs.size());
  context.threads.for_each(std::ssize(pairs), [&](int64_t index) {
    Reporter silent;  // Warnings come when the files are read for training.
    const PairSamples pair = PairReader{rate}.read(pairs[index], silent);
    if (length_of(pair) > 0) findings[index] = examine_pair(pair, rate);
  });
  std::erase_if(findings, [](const PairFinding& finding) { return finding.rate == 0; });
  return findings;
}

}  // namespace

void PairSamples::align(int64_t lag) {
  const int64_t length = std::max<int64_t>(std::ssize(clean) - std::abs(lag), 0);
  std::vector<float>& late = lag > 0 ? noisy : clean;
  late.erase(late.begin(), late.end() - length);
  noisy.resize(length);
  clean.resize(length);
}

PairSamples PairReader::read(const SourcePair& files, Reporter& reporter) const {
  PairSamples pair{files.name, read_mono(files.first, reporter, rate, files.first_part).samples,
                   read_mono(files.second, reporter, rate, files.second_part).samples};
  const int64_t length = common_length(files, std::ssize(pair.noisy), std::ssize(pair.clean), rate);
  pair.noisy.resize(length);
  pair.clean.resize(length);
  pair.align(lag);
  if (std::ranges::all_of(pair.clean, [](float sample) { return sample == 0; })) {
    warn_of_silence(files.second, reporter);
    return {};
  }
  if (!checks) return pair;
  const PairFinding finding = examine_pair(pair, rate);
  if (const std::string fault = finding.fault(); !fault.empty()) {
    reporter.warn(fmt::format("{} {}, and is passed over", files.first.string(), fault));
    return {};
  }
  // No mask can turn a signal over.
  if (finding.alignment.is_inverted) std::ranges::transform(pair.noisy, pair.noisy.begin(), std::negate());
  return pair;
}

bool PairFiles::are_audio_files() const { return std::ranges::all_of(pairs, is_audio_on_disk); }

PairFiles open_pair_files(TaskContext& context, const std::filesystem::path& noisy, const std::filesystem::path& clean,
                          int rate, bool checks) {
  PairFiles files{clean, pair_sources(noisy, clean, Content::audio_or_features), {rate, checks}};
  if (!checks) return files;
  std::vector<PairFinding> sample = examine_sample(context, files.pairs, rate);
  try {
    files.reader.lag = common_lag(std::move(sample));
  } catch (const Error& error) {
    throw Error("the pairs of {} and {} cannot be used: {}. If that is meant, give --check-pairs=false", noisy.string(),
                clean.string(), error.what());
  }
  if (const int64_t lag = files.reader.lag; lag != 0 && context.ranks.is_leader()) {
    context.reporter.warn(fmt::format("{} is {:.2f} ms {} {}; the pairs are lined up as they are read", noisy.string(),
                                      1000.0 * std::abs(lag) / rate, lag > 0 ? "behind" : "ahead of", clean.string()));
  }
  return files;
}

void warn_of_silence(const std::filesystem::path& path, Reporter& reporter) {
  reporter.warn(fmt::format("{} is silent and is passed over", path.string()));
}

std::vector<int64_t> claimed_lengths(TaskContext& context, std::span<const SourceFile> files, int rate) {
  std::vector<double> claims(files.size());
  const Segment share = context.ranks.share_of(std::ssize(files));
  for_each_file(context.threads, context.reporter, "Reading headers", share.count, [&](int64_t index) {
    const auto& [path, name, part] = files[share.first + index];
    if (is_pipe(path)) return;  // It can be read only once.
    Reporter silent;            // Warnings come when the file is read.
    const double seconds =
        std::isfinite(part.end) ? part.end - part.start : AudioReader(path, silent, {}, 0, part).format().seconds;
    claims[share.first + index] = seconds > 0 ? std::ceil(seconds * rate)
                                              : static_cast<double>(read_mono(path, silent, rate, part).samples.size());
  });
  context.ranks.sum(claims);
  std::vector<int64_t> lengths(files.size());
  std::ranges::transform(claims, lengths.begin(), [](double claim) { return std::max(std::lround(claim), 1L); });
  return lengths;
}

std::filesystem::path find_pipe(std::span<const std::filesystem::path> files) {
  const auto found = std::ranges::find_if(files, is_pipe);
  return found == files.end() ? std::filesystem::path() : *found;
}

std::filesystem::path find_pipe(std::span<const SourcePair> pairs) {
  for (const SourcePair& pair : pairs) {
    if (is_pipe(pair.first)) return pair.first;
    if (is_pipe(pair.second)) return pair.second;
  }
  return {};
}

}  // namespace quell
