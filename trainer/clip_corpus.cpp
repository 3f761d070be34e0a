#include "trainer/clip_corpus.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/error.h"
#include "features/io/audio_reader.h"
#include "features/io/feature_file.h"
#include "features/io/sources.h"
#include "trainer/pair_samples.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// What `convert` makes of each file's samples. It gives nothing for a silent file.
template <class Convert>
auto load_each(std::span<const fs::path> sources, std::string_view what, int rate, ThreadPool& pool, Reporter& reporter,
               const Convert& convert) {
  std::vector<SourceFile> files;
  for (const fs::path& source : sources) std::ranges::move(list_source(source), std::back_inserter(files));
  std::vector<std::invoke_result_t<Convert, std::vector<float>>> loaded(files.size());
  const std::string task = fmt::format("Reading {}", what);
  std::atomic<int64_t> done = 0;
  pool.for_each(std::ssize(files), [&](int64_t index) {
    loaded[index] = convert(read_mono(files[index].path, reporter, rate).samples);
    if (loaded[index].empty()) warn_of_silence(files[index].path, reporter);
    reporter.progress(task, ++done, std::ssize(files), {});
  });
  std::erase_if(loaded, [](const auto& samples) { return samples.empty(); });
  if (loaded.empty()) throw FileError(sources.front(), "holds nothing but silence");
  return loaded;
}

}  // namespace

MixCorpus load_mix_corpus(const MixSources& sources, int rate, const MixerOptions& options, ThreadPool& pool,
                          Reporter& reporter) {
  MixCorpus corpus;
  // The smallest first, so that a fault in it is found at once.
  if (!sources.rooms.empty()) {
    corpus.rooms = load_each({&sources.rooms, 1}, "rooms", rate, pool, reporter, [&](std::span<const float> samples) {
      return aligned_response(samples, std::lround(options.room_seconds * rate));
    });
  }
  corpus.noise = load_each(sources.noise, "noise", rate, pool, reporter, &levelled_take);
  corpus.speech = load_each(sources.speech, "speech", rate, pool, reporter, &levelled_take);
  return corpus;
}

ClipPair ClipPair::of(std::string name, std::span<const float> noisy, std::span<const float> clean) {
  std::vector<float> noise(noisy.size());
  std::ranges::transform(noisy, clean, noise.begin(), std::minus());
  float peak = 0;
  for (size_t i = 0; i < noise.size(); ++i) peak = std::max({peak, std::abs(clean[i]), std::abs(noise[i])});
  const float gain = peak / INT16_MAX;
  return {std::move(name), to_take(clean, 1 / gain), to_take(noise, 1 / gain), gain};
}

std::vector<ClipPair> load_clip_pairs(const fs::path& noisy, const fs::path& clean, int rate, ThreadPool& pool,
                                      Reporter& reporter) {
  const std::vector<SourcePair> files = pair_sources(noisy, clean, Content::audio_or_features);
  std::vector<ClipPair> pairs(files.size());
  std::atomic<int64_t> done = 0;
  pool.for_each(std::ssize(files), [&](int64_t index) {
    const SourcePair& pair = files[index];
    for (const fs::path& path : {pair.first, pair.second}) {
      if (has_feature_extension(path)) throw FileError(path, "holds features, but the band network learns from audio");
    }
    if (const auto samples = read_pair_samples(pair, rate, reporter)) {
      pairs[index] = ClipPair::of(pair.name, samples->noisy, samples->clean);
    }
    reporter.progress("Reading", ++done, std::ssize(files), {});
  });
  std::erase_if(pairs, [](const ClipPair& pair) { return pair.speech.empty(); });
  if (pairs.empty()) throw FileError(clean, "holds nothing but silence");
  return pairs;
}

}  // namespace quell
