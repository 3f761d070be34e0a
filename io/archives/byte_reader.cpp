#include "io/archives/byte_reader.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include "base/read_file.h"

namespace quell {

ByteReader::ByteReader(const std::filesystem::path& path) : path_(path) {
  std::error_code error;
  size_ = static_cast<int64_t>(std::filesystem::file_size(path, error));
  if (error == std::errc::not_supported) throw FileError(path, "is a pipe or a device, and features need a file");
  if (error) throw FileError(path, "cannot be read: {}", error.message());
  constexpr int64_t kReadAheadBytes = 128 << 10;
  read_ahead_.resize(std::min(size_ + 1, kReadAheadBytes));
  auto file = std::make_unique<std::ifstream>();
  file->rdbuf()->pubsetbuf(read_ahead_.data(), std::ssize(read_ahead_));
  file->open(path, std::ios::binary);
  stream_ = std::move(file);
  if (!*stream_) throw FileError(path, "cannot be read: {}", last_system_error());
}

ByteReader::ByteReader(std::filesystem::path path, const std::string& bytes)
    : path_(std::move(path)), stream_(std::make_unique<std::istringstream>(bytes)), size_(std::ssize(bytes)) {}

void ByteReader::seek(int64_t position) {
  if (position < 0 || position > size_) fail("byte {} is outside the file, which has {}", position, size_);
  if (position != position_) stream_->seekg(position);
  position_ = position;
}

std::string_view ByteReader::bytes(int64_t count) {
  if (count > remaining())
    fail("cut off: {} bytes are needed at byte {}, but {} are left", count, position_, remaining());
  buffer_.resize(count);
  if (!stream_->read(buffer_.data(), count)) fail("byte {} cannot be read: {}", position_, last_system_error());
  position_ += count;
  return buffer_;
}

std::string_view ByteReader::until(std::string_view ends, int64_t max_length) {
  buffer_.clear();
  for (; peek() != EOF && ends.find(static_cast<char>(peek())) == std::string_view::npos; ++position_) {
    if (std::ssize(buffer_) == max_length)
      fail("the text at byte {} is longer than the limit of {} bytes", position_ - max_length, max_length);
    buffer_ += static_cast<char>(stream_->rdbuf()->sbumpc());
  }
  return buffer_;
}

void ByteReader::skip(std::string_view letters) {
  for (; peek() != EOF && letters.find(static_cast<char>(peek())) != std::string_view::npos; ++position_)
    stream_->rdbuf()->sbumpc();
}

bool ByteReader::skip_mark(std::string_view mark) {
  seek(0);
  if (size_ >= std::ssize(mark) && bytes(std::ssize(mark)) == mark) return true;
  seek(0);
  return false;
}

void ByteReader::require_values(int64_t rows, int64_t cols, int value_bytes) const {
  if (rows < 0 || cols < 0 || (cols == 0 && rows > 0)) fail("{} x {} is not a possible shape", rows, cols);
  if (cols > kMaxFeatureColumns) fail("{} columns are more than the limit of {}", cols, kMaxFeatureColumns);
  if (cols > 0 && rows > remaining() / (cols * value_bytes)) {
    fail("{} x {} values of {} bytes are promised at byte {}, but {} bytes are left: the file is cut off or damaged",
         rows, cols, value_bytes, position_, remaining());
  }
}

void ByteReader::require_finite(const Matrix& frames) const {
  const std::span<const float> values = frames.values();
  const auto found = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (found == values.end()) return;
  const int64_t index = found - values.begin();
  fail("frame {}, column {} is {}", index / frames.cols(), index % frames.cols(),
       std::isnan(*found) ? "NaN" : "infinite");
}

}  // namespace quell
