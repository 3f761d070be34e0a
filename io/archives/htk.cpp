#include "io/archives/htk.h"

#include <cmath>
#include <limits>

#include "io/archives/single_matrix.h"

namespace quell {
namespace {

constexpr int kHeaderBytes = 12;
constexpr double kTicksPerSecond = 1e7;
// The kind of parameters: a base, and flags that the HTK book calls _C and _K.
constexpr uint16_t kUserKind = 9, kCompressed = 02000, kChecksummed = 010000;
// A compressed file starts with a scale and an offset for each column, which count as four frames.
constexpr int kScaleFrames = 4;

struct Header {
  std::endian order;
  uint32_t frames, period;
  uint16_t frame_bytes, kind;

  int value_bytes() const { return (kind & kCompressed) != 0 ? 2 : 4; }
  int64_t file_bytes() const {
    return kHeaderBytes + int64_t{frames} * frame_bytes + ((kind & kChecksummed) != 0 ? 2 : 0);
  }
};

Header read_header(ByteReader& input, std::endian order) {
  input.seek(0);
  return {order, input.number<uint32_t>(order), input.number<uint32_t>(order), input.number<uint16_t>(order),
          input.number<uint16_t>(order)};
}

/// The byte order that accounts for the file's size. If both do, or neither, swapped bytes make the longer period.
Header read_header(ByteReader& input) {
  const Header big = read_header(input, std::endian::big);
  const Header little = read_header(input, std::endian::little);
  const auto rank = [&](const Header& header) { return std::pair(header.file_bytes() != input.size(), header.period); };
  return rank(little) < rank(big) ? little : big;
}

Matrix read_compressed(ByteReader& input, const Header& header, int cols) {
  const Matrix scales = input.matrix<float>(2, cols, header.order);
  Matrix frames = input.matrix<int16_t>(int64_t{header.frames} - kScaleFrames, cols, header.order);
  for (int64_t row = 0; row < frames.rows(); ++row) {
    for (int col = 0; col < cols; ++col) frames(row, col) = (frames(row, col) + scales(1, col)) / scales(0, col);
  }
  return frames;
}

std::unique_ptr<FeatureWriter> create(const std::filesystem::path& path, const Framing& framing, std::endian order) {
  const auto header = [=](const MatrixHeading& matrix) {
    constexpr int kMaxColumns = std::numeric_limits<int16_t>::max() / sizeof(float);
    if (matrix.cols > kMaxColumns)
      throw FileError(path, "an HTK file holds at most {} columns, not {}", kMaxColumns, matrix.cols);
    const double seconds =
        matrix.hop_seconds > 0 ? matrix.hop_seconds : static_cast<double>(framing.hop) / framing.rate;
    std::string bytes;
    append_number<uint32_t>(bytes, matrix.rows, order);
    append_number<uint32_t>(bytes, std::llround(seconds * kTicksPerSecond), order);
    append_number<uint16_t>(bytes, matrix.cols * sizeof(float), order);
    append_number<uint16_t>(bytes, kUserKind, order);
    return bytes;
  };
  return create_single_matrix(path, header, order);
}

}  // namespace

std::unique_ptr<FeatureReader> open_htk(ByteReader input) {
  const Header header = read_header(input);
  if (header.file_bytes() != input.size()) {
    input.fail("{} frames of {} bytes need {} bytes, but the file has {}: it is cut off, or the header is wrong",
               header.frames, header.frame_bytes, header.file_bytes(), input.size());
  }
  if (header.frame_bytes % header.value_bytes() != 0)
    input.fail("frames of {} bytes do not hold features", header.frame_bytes);
  const int cols = header.frame_bytes / header.value_bytes();
  Matrix frames = (header.kind & kCompressed) != 0 ? read_compressed(input, header, cols)
                                                   : input.matrix<float>(header.frames, cols, header.order);
  return serve_single_matrix(input, std::move(frames), header.period / kTicksPerSecond);
}

std::unique_ptr<FeatureWriter> create_htk(const std::filesystem::path& path, const Framing& framing) {
  return create(path, framing, std::endian::big);
}

std::unique_ptr<FeatureWriter> create_lsp(const std::filesystem::path& path, const Framing& framing) {
  return create(path, framing, std::endian::little);
}

bool looks_like_htk(ByteReader& input) {
  return input.size() >= kHeaderBytes && read_header(input).file_bytes() == input.size();
}

}  // namespace quell
