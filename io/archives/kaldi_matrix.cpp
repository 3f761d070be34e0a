#include "io/archives/kaldi_matrix.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace quell {
namespace {

constexpr std::endian kOrder = std::endian::little;
constexpr std::string_view kBinaryMark("\0B", 2);

/// An integer follows a byte that gives its size.
int32_t read_count(ByteReader& input) {
  if (input.bytes(1)[0] != sizeof(int32_t))
    input.fail("byte {} should start a count, but does not", input.position() - 1);
  return input.number<int32_t>(kOrder);
}

/// What the three compressed forms begin with. Their integers are spread evenly over `range`.
struct Compression {
  float min, range;
  int32_t rows, cols;

  template <class Stored>
  Matrix read(ByteReader& input, int64_t row_count, int64_t col_count) const {
    Matrix values = input.matrix<Stored>(row_count, col_count, kOrder);
    const float step = range / std::numeric_limits<Stored>::max();
    for (float& value : values.values()) value = min + step * value;
    return values;
  }
};

/// "CM": each column has four percentiles, and then a byte for each row that lies between two of them.
Matrix read_by_percentiles(ByteReader& input, const Compression& compression) {
  input.require_values(compression.rows, compression.cols, 1);
  const Matrix percentiles = compression.read<uint16_t>(input, compression.cols, 4);
  Matrix frames(compression.rows, compression.cols);
  for (int col = 0; col < frames.cols(); ++col) {
    const std::span<const float> marks = percentiles.row(col);
    const std::string_view codes = input.bytes(frames.rows());
    for (int64_t row = 0; row < frames.rows(); ++row) {
      const float code = static_cast<uint8_t>(codes[row]);
      if (code <= 64) {
        frames(row, col) = marks[0] + (marks[1] - marks[0]) * code / 64;
      } else if (code <= 192) {
        frames(row, col) = marks[1] + (marks[2] - marks[1]) * (code - 64) / 128;
      } else {
        frames(row, col) = marks[2] + (marks[3] - marks[2]) * (code - 192) / 63;
      }
    }
  }
  return frames;
}

Matrix read_binary(ByteReader& input) {
  if (input.peek() == sizeof(int32_t)) input.fail("holds integers, such as an alignment, and not features");
  std::string type(input.bytes(3));
  if (type == "CM2" || type == "CM3") type += input.bytes(1);
  if (type == "FM " || type == "DM " || type == "FV " || type == "DV ") {
    const int32_t rows = read_count(input);
    const int32_t cols = type[1] == 'M' ? read_count(input) : 1;
    return type[0] == 'F' ? input.matrix<float>(rows, cols, kOrder) : input.matrix<double>(rows, cols, kOrder);
  }
  if (type != "CM " && type != "CM2 " && type != "CM3 ")
    input.fail("{:?} before byte {} is no kind of matrix", type, input.position());
  const Compression compression{input.number<float>(kOrder), input.number<float>(kOrder), input.number<int32_t>(kOrder),
                                input.number<int32_t>(kOrder)};
  if (type == "CM2 ") return compression.read<uint16_t>(input, compression.rows, compression.cols);
  if (type == "CM3 ") return compression.read<uint8_t>(input, compression.rows, compression.cols);
  return read_by_percentiles(input, compression);
}

/// Reads numbers up to the end of the line or the closing bracket.
void read_text_row(ByteReader& input, int64_t row, std::vector<float>& values) {
  constexpr int kMaxNumberLength = 400;
  values.clear();
  for (input.skip(" \t\r"); input.peek() != '\n' && input.peek() != ']'; input.skip(" \t\r")) {
    const std::string_view word = input.until(" \t\r\n]", kMaxNumberLength);
    if (input.peek() == EOF) input.fail("cut off in frame {}, before the closing bracket", row);
    // Read as a double, so that a value too small for a float becomes zero.
    const auto value = to_number<double>(word);
    if (!value) input.fail("frame {}, column {}: {:?} is not a number", row, values.size(), word);
    values.push_back(static_cast<float>(*value));
  }
}

/// Rows stand on lines of their own between brackets; a vector has both brackets on its one line.
Matrix read_text(ByteReader& input) {
  input.skip(" \t\r\n");
  if (input.bytes(1) != "[") input.fail("no matrix starts at byte {}", input.position() - 1);
  Matrix frames;
  std::vector<float> values;
  for (bool is_first_line = true, is_closed = false; !is_closed; is_first_line = false) {
    read_text_row(input, frames.rows(), values);
    is_closed = input.bytes(1) == "]";
    if (values.empty()) continue;
    if (is_first_line && is_closed) {
      frames = Matrix(std::ssize(values), 1);
    } else {
      if (values.size() > kMaxFeatureColumns)
        input.fail("{} columns are more than the limit of {}", values.size(), kMaxFeatureColumns);
      if (frames.rows() == 0) frames = Matrix(0, static_cast<int>(values.size()));
      if (std::ssize(values) != frames.cols())
        input.fail("frame {} has {} values, but those before it have {}", frames.rows(), values.size(), frames.cols());
      frames.resize_rows(frames.rows() + 1);
    }
    std::ranges::copy(values, frames.values().last(values.size()).begin());
  }
  return frames;
}

}  // namespace

Matrix read_kaldi_matrix(ByteReader& input) {
  const bool is_binary = input.peek() == kBinaryMark[0];
  if (is_binary && input.bytes(kBinaryMark.size()) != kBinaryMark)
    input.fail("no matrix starts at byte {}", input.position() - 2);
  Matrix frames = is_binary ? read_binary(input) : read_text(input);
  input.require_finite(frames);
  return frames;
}

std::string kaldi_matrix_header(int64_t rows, int cols) {
  std::string bytes = std::string(kBinaryMark) + "FM ";
  // Kaldi takes an empty matrix only as 0 x 0.
  for (const int64_t count : {rows, rows == 0 ? 0 : int64_t{cols}}) {
    bytes += static_cast<char>(sizeof(int32_t));
    append_number<int32_t>(bytes, count, kOrder);
  }
  return bytes;
}

}  // namespace quell
