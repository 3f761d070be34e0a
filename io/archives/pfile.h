#pragma once

#include "io/archives/byte_reader.h"
#include "io/feature_file.h"

namespace quell {

/// QuickNet's pfile: numbered sentences of one width, with optional label columns.
std::unique_ptr<FeatureReader> open_pfile(ByteReader input);
std::unique_ptr<FeatureWriter> create_pfile(const std::filesystem::path& path, const Framing& framing);

bool looks_like_pfile(ByteReader& input);

/// Where the sentences of a pfile are, so that several threads can read it.
struct PfileIndex {
  std::filesystem::path path;
  int features = 0;
  std::vector<int64_t> starts;  ///< The first row of each sentence, then the total.

  int64_t sentences() const { return std::ssize(starts) - 1; }
  int64_t length(int64_t sentence) const { return starts[sentence + 1] - starts[sentence]; }

  /// Reads from `sentence` on, and fails where a sentence has another length than here. The index must outlive it.
  std::unique_ptr<FeatureReader> open_at(int64_t sentence) const;
};

/// From the file's table of sentences; a file without one is read through.
PfileIndex index_pfile(const std::filesystem::path& path);
std::vector<IndexedUtterance> index_sentences(const std::filesystem::path& path);

}  // namespace quell
