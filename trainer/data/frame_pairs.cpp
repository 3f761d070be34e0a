#include "trainer/data/frame_pairs.h"

#include <algorithm>
#include <functional>
#include <map>

#include "features/log_spectra.h"
#include "io/feature_file.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

struct Entry {
  std::string name;
  int64_t frames = 0;
  std::function<FramePair(Reporter&)> read;
};

std::vector<IndexedUtterance> index_spectra(const fs::path& path, const Framing& framing) {
  std::vector<IndexedUtterance> index = index_features(path);
  for (const IndexedUtterance& utterance : index) {
    if (utterance.rows == 0 || utterance.cols == framing.bins()) continue;
    throw FileError(path,
                    "has {} values a frame, but frames of {} samples at {} Hz have {}; set rate and frame to those "
                    "of the features",
                    utterance.cols, framing.frame, framing.rate, framing.bins());
  }
  return index;
}

FramePair read_features(const std::string& name, const IndexedUtterance& first, const IndexedUtterance& second) {
  Utterance noisy = first.read();
  Utterance clean = second.read();
  for (const Matrix* frames : {&noisy.frames, &clean.frames}) {
    if (frames->rows() != first.rows || frames->cols() != first.cols) throw Error("{} changed during the run", name);
  }
  Utterance& labelled = clean.label_columns > 0 ? clean : noisy;
  return {.name = name,
          .noisy = std::move(noisy.frames),
          .clean = std::move(clean.frames),
          .label_columns = labelled.label_columns,
          .labels = std::move(labelled.labels)};
}

std::vector<Entry> pair_utterances(const SourcePair& files, const Framing& framing, Reporter& reporter) {
  std::multimap<std::string, IndexedUtterance> unmatched;
  for (const IndexedUtterance& clean : index_spectra(files.second, framing)) unmatched.emplace(clean.key, clean);

  const bool is_archive = is_feature_archive(files.first);
  const auto lacks = [](const fs::path& path, const std::string& key, const fs::path& other) {
    return FileError(path, "has no sentence {}, which {} has", key, other.string());
  };
  std::vector<Entry> entries;
  for (const IndexedUtterance& noisy : index_spectra(files.first, framing)) {
    const auto partner = is_archive ? unmatched.lower_bound(noisy.key) : unmatched.begin();
    if (partner == unmatched.end() || (is_archive && partner->first != noisy.key)) {
      throw lacks(files.second, noisy.key, files.first);
    }
    const IndexedUtterance clean = std::move(unmatched.extract(partner).mapped());
    if (noisy.rows != clean.rows) {
      throw Error("sentence {} has {} frames in {} but {} in {}", noisy.key, noisy.rows, files.first.string(),
                  clean.rows, files.second.string());
    }
    if (clean.rows == 0) {
      reporter.warn(fmt::format("sentence {} of {} is empty and is passed over", noisy.key, files.second.string()));
      continue;
    }
    const std::string name = is_archive ? files.name + ":" + noisy.key : files.name;
    entries.push_back({name, noisy.rows, [=](Reporter&) { return read_features(name, noisy, clean); }});
  }
  if (!unmatched.empty()) throw lacks(files.first, unmatched.begin()->first, files.second);
  return entries;
}

std::vector<Entry> entries_of(TaskContext& context, const PairFiles& files, const ModelConfig& model) {
  const Framing framing = model.framing();
  std::vector<const SourcePair*> audio;
  std::vector<const SourcePair*> features;
  std::vector<SourceFile> recordings;
  for (const SourcePair& pair : files.pairs) {
    const bool is_audio = !holds_features(pair.first, pair.first_part);
    if (is_audio == holds_features(pair.second, pair.second_part)) {
      throw Error("{} and {} must both be audio, or both be features", pair.first.string(), pair.second.string());
    }
    (is_audio ? audio : features).push_back(&pair);
    if (is_audio) recordings.push_back({pair.second, pair.name, pair.second_part});
  }

  const auto shared = std::make_shared<const ModelConfig>(model);
  std::vector<Entry> entries;
  for (const int64_t samples : claimed_lengths(context, recordings, framing.rate)) {
    const SourcePair& pair = *audio[entries.size()];
    entries.push_back(
        {pair.second, framing.frame_count(samples), [pair, reader = files.reader, shared](Reporter& reporter) {
           return FramePair::of(reader.read(pair, reporter), *shared);
         }});
  }
  std::vector<std::vector<Entry>> utterances(features.size());
  for_each_file(context.threads, context.reporter, "Indexing features", std::ssize(features), [&](int64_t index) {
    utterances[index] = pair_utterances(*features[index], framing, context.reporter);
  });
  for (auto& of_file : utterances) std::ranges::move(of_file, std::back_inserter(entries));
  return entries;
}

}  // namespace

FramePair FramePair::of(const PairSamples& samples, const ModelConfig& model) {
  const auto& [name, noisy, clean] = samples;
  const Framing framing = model.framing();
  FramePair pair{name, log_power_spectra(noisy, framing), log_power_spectra(clean, framing)};
  if (model.dense.needs_noise()) {
    std::vector<float> noise(noisy.size());
    std::ranges::transform(noisy, clean, noise.begin(), std::minus());
    pair.noise = log_power_spectra(noise, framing);
  }
  return pair;
}

FramePair part_of(const FramePair& pair, Segment frames) {
  const auto rows_of = [&](const Matrix& whole) {
    Matrix part(whole.rows() == 0 ? 0 : frames.count, whole.cols());
    std::ranges::copy(whole.values().subspan(frames.first * whole.cols(), part.values().size()), part.values().begin());
    return part;
  };
  const int columns = pair.label_columns;
  return {pair.name,
          rows_of(pair.noisy),
          rows_of(pair.clean),
          rows_of(pair.noise),
          columns,
          part_of(pair.labels, {frames.first * columns, frames.count * columns})};
}

Corpus<FramePair> open_frame_pairs(TaskContext& context, const PairFiles& files, const ModelConfig& model) {
  std::vector<Entry> entries = entries_of(context, files, model);
  if (entries.empty()) throw FileError(files.source, "holds nothing but silence");
  Corpus<FramePair> corpus{"pairs", files.source};
  corpus.pipe = find_pipe(files.pairs);
  for (Entry& entry : entries) {
    corpus.names.push_back(std::move(entry.name));
    corpus.lengths.push_back(entry.frames);
  }
  corpus.read = [entries = std::move(entries)](int64_t index, Reporter& reporter) {
    return entries[index].read(reporter);
  };
  return corpus;
}

}  // namespace quell
