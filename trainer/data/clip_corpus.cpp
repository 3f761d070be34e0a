#include "trainer/data/clip_corpus.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "io/audio_reader.h"
#include "io/feature_file.h"
#include "io/sources.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

/// What `convert` makes of each file's samples, which is nothing for a silent file. A source is drawn as its
/// factor times its length to the power of `balance`.
Corpus<WeightedTake> open_each(TaskContext& context, std::span<const fs::path> sources, std::string what, int rate,
                               const std::function<Take(std::span<const float>)>& convert,
                               std::span<const double> factors = {}, double balance = 1) {
  std::vector<fs::path> paths;
  std::vector<SourceFile> files;
  std::vector<size_t> ends;
  for (const fs::path& source : sources) {
    std::ranges::move(list_source(source), std::back_inserter(files));
    ends.push_back(files.size());
  }
  std::ranges::transform(files, std::back_inserter(paths), &SourceFile::path);
  Corpus<WeightedTake> corpus{
      std::move(what), sources.front(), {paths.begin(), paths.end()}, claimed_lengths(context, files, rate)};
  std::vector<double> weights;
  for (size_t source = 0; source < sources.size(); ++source) {
    const auto lengths = std::span(corpus.lengths).first(ends[source]).subspan(weights.size());
    const auto length = static_cast<double>(std::reduce(lengths.begin(), lengths.end()));
    weights.resize(ends[source], (factors.empty() ? 1 : factors[source]) * std::pow(length, balance - 1));
  }
  corpus.pipe = find_pipe(paths);
  corpus.read = [files = std::move(files), weights = std::move(weights), rate, convert](int64_t index,
                                                                                        Reporter& reporter) {
    Take converted = convert(read_mono(files[index].path, reporter, rate, files[index].part).samples);
    if (converted.empty()) warn_of_silence(files[index].path, reporter);
    return WeightedTake{std::move(converted), weights[index]};
  };
  return corpus;
}

}  // namespace

MixCorpus open_mix_corpus(TaskContext& context, const MixSources& sources, int rate, const MixerOptions& options) {
  MixCorpus corpus;
  // The smallest first, so that a fault in it is found at once.
  if (!sources.rooms.empty()) {
    const auto align = [&](std::span<const float> samples) {
      return aligned_response(samples, std::lround(options.room_seconds * rate));
    };
    for (WeightedTake& room : open_each(context, {&sources.rooms, 1}, "rooms", rate, align).read_all(context)) {
      corpus.rooms.push_back(std::move(room.samples));
    }
  }
  const double balance = options.source_balance;
  corpus.noise = open_each(context, sources.noise, "noise", rate, levelled_take, options.noise_weights, balance);
  corpus.speech = open_each(context, sources.speech, "speech", rate, levelled_take, options.speech_weights, balance);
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

Corpus<ClipPair> open_clip_pairs(TaskContext& context, const PairFiles& files) {
  std::vector<fs::path> paths;
  std::vector<SourceFile> targets;
  for (const SourcePair& pair : files.pairs) {
    for (const fs::path& path : {pair.first, pair.second}) {
      if (holds_features(path, path == pair.first ? pair.first_part : pair.second_part))
        throw FileError(path, "holds features, but the band network learns from audio");
    }
    paths.push_back(pair.second);
    targets.push_back({pair.second, pair.name, pair.second_part});
  }
  Corpus<ClipPair> corpus{
      "pairs", files.source, {paths.begin(), paths.end()}, claimed_lengths(context, targets, files.reader.rate)};
  corpus.pipe = find_pipe(files.pairs);
  corpus.read = [files](int64_t index, Reporter& reporter) {
    const PairSamples pair = files.reader.read(files.pairs[index], reporter);
    return length_of(pair) > 0 ? ClipPair::of(pair.name, pair.noisy, pair.clean) : ClipPair();
  };
  return corpus;
}

}  // namespace quell
