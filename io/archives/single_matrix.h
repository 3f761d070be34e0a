#pragma once

#include <functional>

#include "io/archives/byte_reader.h"
#include "io/feature_file.h"

namespace quell {

/// Serves the one matrix of a format without names, which was read from `input`, as utterance 0.
std::unique_ptr<FeatureReader> serve_single_matrix(ByteReader& input, Matrix frames, double hop_seconds = 0);

struct MatrixHeading {
  int64_t rows;
  int cols;
  double hop_seconds;  ///< 0 if unknown.
};
/// Gives as many bytes for any number of rows.
using HeaderEncoder = std::function<std::string(const MatrixHeading&)>;

/// Writes a format that holds exactly one matrix: a header, then floats.
std::unique_ptr<FeatureWriter> create_single_matrix(const std::filesystem::path& path, HeaderEncoder header,
                                                    std::endian order);

}  // namespace quell
