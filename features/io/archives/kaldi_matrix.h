#pragma once

#include <string>

#include "features/io/archives/byte_reader.h"

namespace quell {

/// Reads one of Kaldi's matrices: binary, compressed or text. A vector becomes one column.
Matrix read_kaldi_matrix(ByteReader& input);

/// A matrix in Kaldi's binary form.
std::string encode_kaldi_matrix(const Matrix& frames);

}  // namespace quell
