#pragma once

#include <functional>

#include "features/io/feature_file.h"

namespace quell {

/// An utterance of a feature file that can be read without those before it.
struct IndexedUtterance {
  std::string key;
  int64_t rows = 0;
  int cols = 0;
  std::function<Utterance()> read;  ///< Any thread may call it.
};

/// A pfile has a table of its sentences. Other files are read through, in constant memory.
std::vector<IndexedUtterance> index_features(const std::filesystem::path& path);

}  // namespace quell
