#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "base/matrix.h"
#include "io/byte_order.h"

namespace quell {

/// The bytes of a file or of memory, for a parser. Every read is checked against what is left before anything is
/// allocated for it, so a header that lies costs nothing. Failures are FileErrors that name the place.
class ByteReader {
 public:
  explicit ByteReader(const std::filesystem::path& path);
  /// Reads `bytes` as if they were the file `path`.
  ByteReader(std::filesystem::path path, const std::string& bytes);

  const std::filesystem::path& path() const { return path_; }
  int64_t size() const { return size_; }
  int64_t position() const { return position_; }
  int64_t remaining() const { return size_ - position_; }
  void seek(int64_t position);

  /// Names what is being read, such as "sentence 3", for the errors that follow.
  void set_place(std::string place) { place_ = std::move(place); }

  /// The next byte, which stays unread, or EOF.
  int peek() { return stream_->rdbuf()->sgetc(); }
  /// The result lasts until the next read.
  std::string_view bytes(int64_t count);
  /// The bytes before the first of `ends` or the end of the file. The result lasts until the next read.
  std::string_view until(std::string_view ends, int64_t max_length);
  void skip(std::string_view letters);
  /// Goes to just after `mark` if the file starts with it, and else to the start.
  bool skip_mark(std::string_view mark);

  template <class Number>
  Number number(std::endian order) {
    return load<Number>(bytes(sizeof(Number)), order);
  }

  /// Fails unless the shape is a possible one and that many values are left to read.
  void require_values(int64_t rows, int64_t cols, int value_bytes) const;

  /// Reads values of type `Stored`, row by row.
  template <class Stored>
  Matrix matrix(int64_t rows, int64_t cols, std::endian order) {
    require_values(rows, cols, sizeof(Stored));
    Matrix result(rows, static_cast<int>(cols));
    for (int64_t row = 0; row < rows; ++row) {
      const char* stored = bytes(cols * sizeof(Stored)).data();
      const std::span<float> values = result.row(row);
      for (int64_t i = 0; i < cols; ++i)
        values[i] = static_cast<float>(load<Stored>(stored + i * sizeof(Stored), order));
    }
    return result;
  }

  /// Fails with the frame and column of the first NaN or infinity.
  void require_finite(const Matrix& frames) const;

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw FileError(path_, "{}: {}", place_, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  std::filesystem::path path_;
  std::vector<char> read_ahead_;  // Before the stream, which uses it.
  std::unique_ptr<std::istream> stream_;
  int64_t size_ = 0, position_ = 0;
  std::string place_ = "header";
  std::string buffer_;
};

}  // namespace quell
