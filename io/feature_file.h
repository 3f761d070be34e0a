#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/matrix.h"
#include "features/framing.h"

namespace quell {

/// The features of one recording.
struct Utterance {
  std::string key;  ///< Its name in an archive, or its number from 0 where the format has no names.
  Matrix frames;
  int label_columns = 0;        ///< Only pfiles have labels.
  std::vector<int32_t> labels;  ///< `label_columns` for each frame, frame by frame.
  double hop_seconds = 0;       ///< The time between frames, where the format records it.

  bool operator==(const Utterance&) const = default;
};

/// Reads the utterances of a feature file one by one. Failures are FileErrors that name the place.
class FeatureReader {
 public:
  virtual ~FeatureReader() = default;
  /// Empty after the last one.
  virtual std::optional<Utterance> next() = 0;
};

/// An utterance that can be read without those before it.
struct IndexedUtterance {
  std::string key;
  int64_t rows = 0;
  int cols = 0;
  std::function<Utterance()> read;  ///< Any thread may call it.

  /// Keeps the name and the size of `seen`, but not its frames.
  static IndexedUtterance of(const Utterance& seen, std::function<Utterance()> read) {
    return {seen.key, seen.frames.rows(), seen.frames.cols(), std::move(read)};
  }
};

/// Writes a feature file, which appears at `commit`, whole, or never.
class FeatureWriter {
 public:
  virtual ~FeatureWriter() = default;
  virtual void write(const Utterance& utterance) = 0;
  /// Adds frames to the last utterance, which has frames and no labels, so that a long one need not fit in memory.
  virtual void extend(const Matrix& frames) = 0;
  virtual void commit() = 0;
};

/// The name's extension chooses the format; a pfile or an HTK file may have any name. All values read are finite.
std::unique_ptr<FeatureReader> open_features(const std::filesystem::path& path);
/// A pfile has a table of its sentences. Other files are read through, one utterance at a time.
std::vector<IndexedUtterance> index_features(const std::filesystem::path& path);
/// `framing` serves the formats that record the time between frames, for utterances that do not know theirs.
std::unique_ptr<FeatureWriter> create_features(const std::filesystem::path& path, const Framing& framing);
/// The files that `create_features` would replace: the one named and, for an .ark, its index.
std::vector<std::filesystem::path> feature_outputs(const std::filesystem::path& path);

/// Whether the name ends as those of feature files do, in any letter case.
bool has_feature_extension(const std::filesystem::path& path);
/// The same, or else whether its contents are a pfile's or an HTK file's.
bool is_feature_file(const std::filesystem::path& path);
/// Whether a feature file of this name can hold more than one utterance.
bool is_feature_archive(const std::filesystem::path& path);

}  // namespace quell
