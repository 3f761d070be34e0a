#pragma once

#include <string>

#include "io/archives/byte_reader.h"

namespace quell {

/// Reads one of Kaldi's matrices: binary, compressed or text. A vector becomes one column.
Matrix read_kaldi_matrix(ByteReader& input);

/// What comes before the little-endian floats of a matrix in Kaldi's binary form.
std::string kaldi_matrix_header(int64_t rows, int cols);

}  // namespace quell
