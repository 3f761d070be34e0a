#include "trainer/pair_samples.h"

#include <fmt/core.h>

#include <algorithm>

#include "features/io/audio_reader.h"

namespace quell {

std::optional<PairSamples> read_pair_samples(const SourcePair& files, int rate, Reporter& reporter) {
  PairSamples pair{read_mono(files.first, reporter, rate).samples, read_mono(files.second, reporter, rate).samples};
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

}  // namespace quell
