#pragma once

#include "features/io/archives/byte_reader.h"
#include "features/io/feature_file.h"

namespace quell {

/// QuickNet's pfile: numbered sentences of one width, with optional label columns.
std::unique_ptr<FeatureReader> open_pfile(ByteReader input);
std::unique_ptr<FeatureWriter> create_pfile(const std::filesystem::path& path, const Framing& framing);

bool looks_like_pfile(ByteReader& input);

}  // namespace quell
