#include "trainer/data/pair_samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/audio_reader.h"
#include "trainer/data/for_each_file.h"

namespace quell {

std::optional<PairSamples> read_pair_samples(const SourcePair& files, int rate, Reporter& reporter) {
  PairSamples pair{read_mono(files.first, reporter, rate, files.first_part).samples,
                   read_mono(files.second, reporter, rate, files.second_part).samples};
  const int64_t length = common_length(files, std::ssize(pair.noisy), std::ssize(pair.clean), rate);
  pair.noisy.resize(length);
  pair.clean.resize(length);
  if (std::ranges::all_of(pair.clean, [](float sample) { return sample == 0; })) {
    warn_of_silence(files.second, reporter);
    return std::nullopt;
  }
  return pair;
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
