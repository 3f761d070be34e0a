#pragma once

#include "io/archives/byte_reader.h"
#include "io/feature_file.h"

namespace quell {

/// An HTK parameter file, in either byte order, plain or compressed.
std::unique_ptr<FeatureReader> open_htk(ByteReader input);
/// Big-endian, as the HTK book has it.
std::unique_ptr<FeatureWriter> create_htk(const std::filesystem::path& path, const Framing& framing);
/// Little-endian, as the tools around BPtrain write it.
std::unique_ptr<FeatureWriter> create_lsp(const std::filesystem::path& path, const Framing& framing);

/// HTK files have no mark, but their header must account for their size.
bool looks_like_htk(ByteReader& input);

}  // namespace quell
