#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "features/io/descriptor.h"

namespace quell {

/// The buffered bytes of a file, a pipe or memory. Unlike a standard stream, it never waits for more of a pipe
/// than was asked for. Failures are FileErrors.
class AudioInput {
 public:
  /// `name` stands for the open file or pipe in messages.
  AudioInput(std::filesystem::path name, Descriptor descriptor);
  /// Reads `bytes` as if they came through a pipe.
  AudioInput(std::filesystem::path name, std::string bytes);

  const std::filesystem::path& name() const { return name_; }
  /// Only a file has a size, and can go back.
  bool is_file() const { return size_ >= 0; }
  int64_t size() const { return size_; }
  int64_t position() const { return position_; }

  /// The unread bytes at hand: at least `count` unless the input ends first. They last until the next call.
  std::string_view peek(size_t count);
  /// Reads `count` bytes, or fewer at the end. They last until the next call.
  std::string_view take(size_t count);
  /// A place beyond the end leaves nothing to read.
  void seek(int64_t position);
  void skip(int64_t count) { seek(position_ + count); }

 private:
  std::filesystem::path name_;
  Descriptor descriptor_;
  int64_t size_ = -1, position_ = 0;
  std::string buffer_;
  size_t start_ = 0, end_ = 0;  // The unread part of the buffer.
};

}  // namespace quell
