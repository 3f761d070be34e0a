#pragma once

#include <functional>

#include "features/io/archives/byte_reader.h"
#include "features/io/feature_file.h"

namespace quell {

/// Serves the one matrix of a format without names, which was read from `input`, as utterance 0.
std::unique_ptr<FeatureReader> serve_single_matrix(ByteReader& input, Matrix frames, double hop_seconds = 0);

/// Writes a format that holds exactly one matrix, whose bytes `encode` gives.
std::unique_ptr<FeatureWriter> create_single_matrix(const std::filesystem::path& path,
                                                    std::function<std::string(const Utterance&)> encode);

}  // namespace quell
