#pragma once

#include "io/archives/byte_reader.h"
#include "io/feature_file.h"

namespace quell {

/// A Kaldi archive: keys, each followed by a matrix.
std::unique_ptr<FeatureReader> open_ark(ByteReader input);
std::vector<IndexedUtterance> index_ark(const std::filesystem::path& path);
/// Writes a binary archive and, at `scp_beside`, its index. Blanks in a key become underscores.
std::unique_ptr<FeatureWriter> create_ark(const std::filesystem::path& path, const Framing& framing);

std::filesystem::path scp_beside(const std::filesystem::path& ark);

}  // namespace quell
