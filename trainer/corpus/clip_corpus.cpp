#include "trainer/corpus/clip_corpus.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "features/io/audio_reader.h"
#include "features/io/feature_file.h"
#include "features/io/sources.h"
#include "trainer/corpus/pair_samples.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// What `convert` makes of each file's samples. It gives nothing for a silent file.
template <class Convert>
auto open_each(Site& site, std::span<const fs::path> sources, std::string what, int rate, const Convert& convert) {
  std::vector<fs::path> paths;
  for (const fs::path& source : sources) {
    for (SourceFile& file : list_source(source)) paths.push_back(std::move(file.path));
  }
  Corpus<std::invoke_result_t<Convert, std::vector<float>>> corpus{
      std::move(what), sources.front(), {paths.begin(), paths.end()}, claimed_lengths(site, paths, rate)};
  corpus.pipe = find_pipe(paths);
  corpus.read = [paths = std::move(paths), rate, convert](int64_t index, Reporter& reporter) {
    auto converted = convert(read_mono(paths[index], reporter, rate).samples);
    if (converted.empty()) warn_of_silence(paths[index], reporter);
    return converted;
  };
  return corpus;
}

}  // namespace

MixCorpus open_mix_corpus(Site& site, const MixSources& sources, int rate, const MixerOptions& options) {
  MixCorpus corpus;
  // The smallest first, so that a fault in it is found at once.
  if (!sources.rooms.empty()) {
    corpus.rooms = open_each(site, {&sources.rooms, 1}, "rooms", rate, [&](std::span<const float> samples) {
                     return aligned_response(samples, std::lround(options.room_seconds * rate));
                   }).read_all(site);
  }
  corpus.noise = open_each(site, sources.noise, "noise", rate, &levelled_take);
  corpus.speech = open_each(site, sources.speech, "speech", rate, &levelled_take);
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

Corpus<ClipPair> open_clip_pairs(Site& site, const fs::path& noisy, const fs::path& clean, int rate) {
  std::vector<SourcePair> files = pair_sources(noisy, clean, Content::audio_or_features);
  std::vector<fs::path> paths;
  for (const SourcePair& pair : files) {
    for (const fs::path& path : {pair.first, pair.second}) {
      if (has_feature_extension(path)) throw FileError(path, "holds features, but the band network learns from audio");
    }
    paths.push_back(pair.second);
  }
  Corpus<ClipPair> corpus{"pairs", clean, {paths.begin(), paths.end()}, claimed_lengths(site, paths, rate)};
  corpus.pipe = find_pipe(files);
  corpus.read = [files = std::move(files), rate](int64_t index, Reporter& reporter) {
    const auto samples = read_pair_samples(files[index], rate, reporter);
    return samples ? ClipPair::of(files[index].name, samples->noisy, samples->clean) : ClipPair();
  };
  return corpus;
}

}  // namespace quell
