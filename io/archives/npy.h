#pragma once

#include "io/archives/byte_reader.h"
#include "io/feature_file.h"

namespace quell {

/// NumPy's .npy: one array of floats, frames by columns. An array of one dimension is one column.
std::unique_ptr<FeatureReader> open_npy(ByteReader input);
std::unique_ptr<FeatureWriter> create_npy(const std::filesystem::path& path, const Framing& framing);

}  // namespace quell
