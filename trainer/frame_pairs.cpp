#include "trainer/frame_pairs.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <iterator>
#include <map>

#include "base/error.h"
#include "features/io/feature_file.h"
#include "features/io/sources.h"
#include "features/log_spectra.h"
#include "trainer/pair_samples.h"

namespace quell {
namespace {

std::vector<FramePair> load_audio(const SourcePair& files, const ModelConfig& model, Reporter& reporter) {
  const Framing framing = model.framing();
  const auto samples = read_pair_samples(files, framing.rate, reporter);
  if (!samples) return {};
  const auto& [noisy, clean] = *samples;
  std::vector<FramePair> pairs;
  pairs.push_back({files.name, log_power_spectra(noisy, framing), log_power_spectra(clean, framing)});
  if (model.dense.needs_noise()) {
    std::vector<float> noise(noisy.size());
    std::ranges::transform(noisy, clean, noise.begin(), std::minus());
    pairs.back().noise = log_power_spectra(noise, framing);
  }
  return pairs;
}

std::optional<Utterance> next_spectra(FeatureReader& reader, const std::filesystem::path& path,
                                      const Framing& framing) {
  std::optional<Utterance> utterance = reader.next();
  if (utterance && utterance->frames.rows() > 0 && utterance->frames.cols() != framing.bins()) {
    throw FileError(path,
                    "has {} values a frame, but frames of {} samples at {} Hz have {}; set rate and frame to those "
                    "of the features",
                    utterance->frames.cols(), framing.frame, framing.rate, framing.bins());
  }
  return utterance;
}

std::vector<FramePair> load_features(const SourcePair& files, const Framing& framing, Reporter& reporter) {
  std::multimap<std::string, Utterance> unmatched;
  const auto clean_reader = open_features(files.second);
  while (auto clean = next_spectra(*clean_reader, files.second, framing)) {
    std::string key = clean->key;
    unmatched.emplace(std::move(key), std::move(*clean));
  }

  const bool is_archive = is_feature_archive(files.first);
  const auto lacks = [](const std::filesystem::path& path, const std::string& key, const std::filesystem::path& other) {
    return FileError(path, "has no sentence {}, which {} has", key, other.string());
  };
  std::vector<FramePair> pairs;
  const auto noisy_reader = open_features(files.first);
  while (auto noisy = next_spectra(*noisy_reader, files.first, framing)) {
    const auto partner = is_archive ? unmatched.lower_bound(noisy->key) : unmatched.begin();
    if (partner == unmatched.end() || (is_archive && partner->first != noisy->key)) {
      throw lacks(files.second, noisy->key, files.first);
    }
    Utterance clean = std::move(unmatched.extract(partner).mapped());
    if (noisy->frames.rows() != clean.frames.rows()) {
      throw Error("sentence {} has {} frames in {} but {} in {}", noisy->key, noisy->frames.rows(),
                  files.first.string(), clean.frames.rows(), files.second.string());
    }
    if (clean.frames.rows() == 0) {
      reporter.warn(fmt::format("sentence {} of {} is empty and is passed over", noisy->key, files.second.string()));
      continue;
    }
    Utterance& labelled = clean.label_columns > 0 ? clean : *noisy;
    pairs.push_back({.name = is_archive ? files.name + ":" + noisy->key : files.name,
                     .noisy = std::move(noisy->frames),
                     .clean = std::move(clean.frames),
                     .label_columns = labelled.label_columns,
                     .labels = std::move(labelled.labels)});
  }
  if (!unmatched.empty()) throw lacks(files.first, unmatched.begin()->first, files.second);
  return pairs;
}

std::vector<FramePair> load_files(const SourcePair& files, const ModelConfig& model, Reporter& reporter) {
  if (has_feature_extension(files.first) != has_feature_extension(files.second)) {
    throw Error("{} and {} must both be audio, or both be features", files.first.string(), files.second.string());
  }
  return has_feature_extension(files.first) ? load_features(files, model.framing(), reporter)
                                            : load_audio(files, model, reporter);
}

}  // namespace

std::vector<FramePair> load_frame_pairs(const std::filesystem::path& noisy, const std::filesystem::path& clean,
                                        const ModelConfig& model, ThreadPool& pool, Reporter& reporter) {
  const std::vector<SourcePair> files = pair_sources(noisy, clean, Content::audio_or_features);
  std::vector<std::vector<FramePair>> loaded(files.size());
  std::atomic<int64_t> done = 0;
  pool.for_each(std::ssize(files), [&](int64_t index) {
    loaded[index] = load_files(files[index], model, reporter);
    reporter.progress("Reading", ++done, std::ssize(files), {});
  });

  std::vector<FramePair> pairs;
  for (auto& of_file : loaded) std::ranges::move(of_file, std::back_inserter(pairs));
  if (pairs.empty()) throw FileError(clean, "holds nothing but silence");
  return pairs;
}

}  // namespace quell
