#pragma once

#include <exception>
#include <optional>
#include <string>

#include "io/output_file.h"

namespace quell {

/// All that libsndfile and libav get to see of a file. They are C, so nothing here throws. This class drops writes.
struct Bytes {
  virtual ~Bytes() = default;
  /// Waits for one byte at most, and gives 0 at the end.
  virtual int64_t read(char* /*bytes*/, int64_t /*count*/) { return 0; }
  virtual void write(std::string_view bytes) { size = std::max(size, position += std::ssize(bytes)); }
  int64_t seek(int64_t offset, int whence);

  int64_t position = 0, size = 0;  ///< Only a file has a size and can go back; that of a pipe is -1.
};

/// A file, standard input for "-", or the WAV file at `offset` in an archive.
class AudioInput : public Bytes {
 public:
  explicit AudioInput(const std::filesystem::path& path, int64_t offset = 0);

  int64_t read(char* bytes, int64_t count) override;
  /// The next `count` bytes, or fewer at the end. They last until the next call.
  std::string_view peek(int64_t count);
  /// From now on the file is only these of its bytes.
  void narrow(int64_t offset, int64_t count);

  std::filesystem::path name;
  std::string fault, damage;  ///< Why the recording cannot be used, and why it may not be whole.

 private:
  int64_t fetch(char* bytes, int64_t count, int64_t place);

  Descriptor descriptor_;
  int64_t offset_, buffer_start_ = 0;
  std::string buffer_;
  int stop_ = -1, left_after_stop_ = -1;
};

/// A new file, or a pipe that gets each write at once.
class AudioOutput : public Bytes {
 public:
  explicit AudioOutput(const std::filesystem::path& path);

  void write(std::string_view bytes) override;
  /// Appends a part of another file. Positions then count from its end.
  void copy(AudioInput& input, int64_t start, int64_t end);

  std::filesystem::path name;
  std::optional<OutputFile> file;
  std::exception_ptr failure;

 private:
  Descriptor pipe_;
  int64_t origin_ = 0;
};

}  // namespace quell
