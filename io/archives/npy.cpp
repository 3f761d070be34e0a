#include "io/archives/npy.h"

#include <fmt/format.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "io/archives/single_matrix.h"

namespace quell {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// The text of the Python dictionary that describes the array.
std::string read_header(ByteReader& input) {
  if (!input.skip_mark(kMagic)) input.fail("not a NumPy .npy file");
  const int version = static_cast<uint8_t>(input.bytes(2)[0]);
  if (version < 1 || version > 3) input.fail("format version {} is unknown", version);
  const int64_t length =
      version == 1 ? input.number<uint16_t>(std::endian::little) : input.number<uint32_t>(std::endian::little);
  if (length > kMaxNpyHeaderBytes) input.fail("its {} bytes are more than the limit of {}", length, kMaxNpyHeaderBytes);
  return std::string(input.bytes(length));
}

/// A value of the dictionary, without its quotes or brackets.
std::string_view field(const ByteReader& input, std::string_view header, std::string_view name) {
  const size_t colon = header.find(':', header.find(name));
  if (colon == std::string_view::npos) input.fail("'{}' is missing", name);
  const std::string_view value = trimmed(header.substr(colon + 1));
  if (value.find_first_of("('\"") == 0) return value.substr(1, value.find_first_of(")'\"", 1) - 1);
  return trimmed(value.substr(0, value.find_first_of(",}")));
}

std::pair<int64_t, int64_t> parse_shape(const ByteReader& input, std::string_view text) {
  std::vector<int64_t> sizes;
  for (const std::string_view piece : split(text, ',')) {
    if (piece.empty()) continue;
    // Python 2 wrote long integers with an L.
    const auto size = to_number<int64_t>(piece.substr(0, piece.find('L')));
    if (!size) input.fail("the shape is not a list of numbers");
    sizes.push_back(*size);
  }
  if (sizes.empty() || sizes.size() > 2) input.fail("the array has {} dimensions, not frames by columns", sizes.size());
  return {sizes.front(), sizes.size() == 2 ? sizes.back() : 1};
}

/// The same values, taken as stored column by column.
Matrix from_column_order(const Matrix& stored) {
  Matrix frames(stored.rows(), stored.cols());
  for (int64_t row = 0; row < frames.rows(); ++row) {
    for (int col = 0; col < frames.cols(); ++col) frames(row, col) = stored.values()[col * frames.rows() + row];
  }
  return frames;
}

std::string encode_header(const MatrixHeading& matrix) {
  constexpr size_t kPrefixBytes = kMagic.size() + 4;
  constexpr size_t kAlignment = 64;  // So any shape takes 128 bytes.
  std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", matrix.rows, matrix.cols);
  header.resize(round_up(kPrefixBytes + header.size() + 1, kAlignment) - kPrefixBytes, ' ');
  header.back() = '\n';

  std::string bytes(kMagic);
  bytes += {1, 0};  // Version 1.0.
  append_number<uint16_t>(bytes, header.size(), std::endian::little);
  return bytes + header;
}

}  // namespace

std::unique_ptr<FeatureReader> open_npy(ByteReader input) {
  const std::string header = read_header(input);
  const std::string_view type = field(input, header, "descr");
  if (type != "<f4" && type != ">f4" && type != "<f8" && type != ">f8")
    input.fail("the values have the type {:?}; save them as float32 or float64", type);
  const auto [rows, cols] = parse_shape(input, field(input, header, "shape"));
  const std::endian order = type.starts_with('<') ? std::endian::little : std::endian::big;
  Matrix frames =
      type.ends_with('4') ? input.matrix<float>(rows, cols, order) : input.matrix<double>(rows, cols, order);
  if (input.remaining() > 0)
    input.fail("{} bytes follow the {} x {} values that it promises", input.remaining(), rows, cols);
  if (field(input, header, "fortran_order") == "True") frames = from_column_order(frames);
  return serve_single_matrix(input, std::move(frames));
}

std::unique_ptr<FeatureWriter> create_npy(const std::filesystem::path& path, const Framing& /*framing*/) {
  return create_single_matrix(path, encode_header, std::endian::little);
}

}  // namespace quell
