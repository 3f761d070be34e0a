#pragma once

#include <cstdint>
#include <filesystem>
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

  bool operator==(const Utterance&) const = default;
};

/// Reads the utterances of a feature file one by one. Failures are FileErrors that name the place.
class FeatureReader {
 public:
  virtual ~FeatureReader() = default;
  /// Empty after the last one.
  virtual std::optional<Utterance> next() = 0;
};

/// Writes a feature file, which appears at `commit`, whole, or never.
class FeatureWriter {
 public:
  virtual ~FeatureWriter() = default;
  virtual void write(const Utterance& utterance) = 0;
  virtual void commit() = 0;
};

/// The name's extension chooses the format.
std::unique_ptr<FeatureReader> open_features(const std::filesystem::path& path);
/// `framing` serves the formats that record the time between frames.
std::unique_ptr<FeatureWriter> create_features(const std::filesystem::path& path, const Framing& framing);

/// Whether the name ends as those of feature files do, in any letter case.
bool has_feature_extension(const std::filesystem::path& path);
/// Whether a feature file of this name can hold more than one utterance.
bool is_feature_archive(const std::filesystem::path& path);

}  // namespace quell
