#include "trainer/run/run_identity.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include <map>
#include "base/error.h"
#include "base/read_file.h"
#include "base/text.h"
#include "io/audio_reader.h"
#include "io/extension.h"
#include "io/feature_file.h"
#include "io/file_hash.h"
#include "io/sources.h"
#include "nnet/file/checksum.h"
#include "trainer/data/for_each_file.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

std::string_view bytes_of(auto values) { return {reinterpret_cast<const char*>(values.data()), values.size_bytes()}; }

// How much is read, and in what pieces, is part of the checkpoint's format.
constexpr int64_t kSampledFiles = 64;
constexpr int64_t kSampledBytes = 1 << 20;
constexpr int kBlockBytes = 1 << 16;

/// An index names its archives by their paths, which may change.
std::string size_of(const fs::path& path) {
  return std::to_string(extension_of(path) == ".scp" ? read_lines(path).size() : fs::file_size(path));
}

/// Features are read as such, since an index holds only the places of its values.
std::string checksum_of_features(const fs::path& path, int64_t most_bytes) {
  Checksum checksum;
  const auto reader = open_features(path);
  for (int64_t bytes = 0; bytes < most_bytes;) {
    const auto utterance = reader->next();
    if (!utterance) return checksum.text();
    const std::string_view frames = bytes_of(utterance->frames.values());
    checksum.add(utterance->key).add(frames).add(bytes_of(std::span(utterance->labels)));
    bytes += std::ssize(frames);
  }
  return checksum.add(size_of(path)).text();
}

std::string checksum_of_bytes(const fs::path& path) {
  Checksum checksum;
  std::ifstream file(path, std::ios::binary);
  std::string block(kBlockBytes, '\0');
  for (int64_t bytes = 0; file.read(block.data(), kBlockBytes).gcount() > 0; bytes += kBlockBytes) {
    if (bytes == kSampledBytes) return checksum.add(size_of(path)).text();
    checksum.add({block.data(), block.data() + file.gcount()});
  }
  if (!file.eof()) throw FileError(path, "cannot be read: {}", last_system_error());
  return checksum.text();
}

/// Of every byte of the data. Older checkpoints have only the sample.
std::string checksum_of_all(const std::vector<SourceFile>& files, ThreadPool& pool, Reporter& reporter) {
  std::map<fs::path, std::string> checksums;  // Segments share their file.
  for (const SourceFile& file : files) checksums[file.path];
  std::vector<std::pair<const fs::path, std::string>*> entries;
  entries.reserve(checksums.size());
  for (auto& entry : checksums) entries.push_back(&entry);
  for_each_file(pool, reporter, "Taking checksums", std::ssize(entries), [&](int64_t index) {
    auto& [path, checksum] = *entries[index];
    if (is_pipe(path)) return;
    checksum =
        extension_of(path) == ".scp" ? checksum_of_features(path, INT64_MAX) : std::to_string(hash_of_file(path));
  });
  Checksum all;
  for (const auto& [path, name, part] : files)
    all.add(checksums.at(path)).add(fmt::format("{} {} {}", part.offset, part.start, part.end));
  return all.text();
}

/// The summary by sizes and a sample, and the checksum of all. A pipe can be read only once, which is left to the
/// training.
std::pair<std::string, std::string> summarise(const std::vector<fs::path>& sources, Content content, ThreadPool& pool,
                                              Reporter& reporter) {
  std::vector<SourceFile> files;
  for (const fs::path& source : sources) {
    if (is_pipe(source)) return {"a pipe", ""};
    if (!source.empty()) std::ranges::move(list_source(source, content, reporter), std::back_inserter(files));
  }
  if (files.empty()) return {};

  std::vector<std::string> checksums(files.size());
  const int64_t stride = divide_up(std::ssize(files), kSampledFiles);
  for_each_file(pool, reporter, "Taking sizes", std::ssize(files), [&](int64_t index) {
    const fs::path& path = files[index].path;
    if (is_pipe(path)) return;
    if (index % stride != 0) {
      checksums[index] = size_of(path);
    } else {
      checksums[index] =
          holds_features(path, files[index].part) ? checksum_of_features(path, kSampledBytes) : checksum_of_bytes(path);
    }
  });
  Checksum all;
  for (size_t index = 0; index < files.size(); ++index) all.add(files[index].name).add(checksums[index]);
  return {fmt::format("{} ({})", counted(std::ssize(files), "file"), all.text()),
          checksum_of_all(files, pool, reporter)};
}

std::string shown(const std::string& value) { return value.empty() ? "not given" : value; }

}  // namespace

RunIdentity identify_run(TrainConfig config, const LoopOptions& loop, const TaskSources& sources, int threads,
                         Reporter& reporter) {
  Settings settings;
  config.declare_training(settings);
  config.model.declare(settings, config.model.network);
  LoopOptions intervals = loop;
  intervals.declare(settings);
  RunIdentity identity;
  for (const Setting& setting : settings.all()) identity[setting.name] = setting.print();
  for (const char* free : {"steps", "epochs", "checkpoint-every"}) identity.erase(free);
  identity["init"] = config.initial ? fmt::format("a model ({})", Checksum().add(*config.initial).text()) : "";

  ThreadPool pool(threads);
  const auto add = [&](const char* name, const std::vector<fs::path>& paths, Content content) {
    std::tie(identity[name], identity[fmt::format("the content of {}", name)]) =
        summarise(paths, content, pool, reporter);
  };
  add("valid-noisy", {sources.valid_noisy}, Content::audio_or_features);
  add("valid-clean", {sources.valid_clean}, Content::audio_or_features);
  add("noisy", {sources.noisy}, Content::audio_or_features);
  add("clean", {sources.clean}, Content::audio_or_features);
  add("speech", sources.mixing.speech, Content::audio);
  add("noise", sources.mixing.noise, Content::audio);
  add("rooms", {sources.mixing.rooms}, Content::audio);
  return identity;
}

// A setting that only `now` has came with a later release, or with a change that is named anyway.
std::string describe_changes(const RunIdentity& before, const RunIdentity& now) {
  std::vector<std::string> changed;
  std::vector<std::string> unknown;
  for (const auto& [name, value] : before) {
    if (!now.contains(name)) {
      unknown.push_back(fmt::format("{} needs a newer Quell", name));
    } else if (now.at(name) != value) {
      changed.push_back(fmt::format("{} was {} and is now {}", name, shown(value), shown(now.at(name))));
    }
  }
  return fmt::format("{}", fmt::join(changed.empty() ? unknown : changed, "; "));
}

}  // namespace quell
