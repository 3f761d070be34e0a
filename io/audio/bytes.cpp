#include "io/audio/bytes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/read_file.h"
#include "io/byte_order.h"
#include "io/paths.h"
#include "io/unfinished_files.h"

namespace quell {

constexpr int64_t kBlockBytes = 1 << 15, kFarthest = int64_t{1} << 60;

int64_t Bytes::seek(int64_t offset, int whence) {
  const int64_t from = whence == SEEK_SET ? 0 : (whence == SEEK_CUR ? position : size);
  return position = std::clamp<int64_t>(from + std::clamp(offset, -kFarthest, kFarthest), 0, kFarthest);
}

AudioInput::AudioInput(const std::filesystem::path& path, int64_t offset)
    : name(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      offset_(offset) {
  struct stat status{};
  if (!descriptor_ || fstat(descriptor_.number(), &status) != 0)
    throw FileError(name, "cannot be read: {}", last_system_error());
  size = S_ISREG(status.st_mode) && path != "-" ? status.st_size - offset : -1;
  if (size < 0 && isatty(descriptor_.number()) != 0) throw FileError(name, "is a terminal; pipe audio into it");
  if (size < 0) stop_ = stop_descriptor();
  if (offset == 0) return;
  if (size < 8 || !peek(8).starts_with("RIFF")) throw FileError(name, "has no WAV file at byte {}", offset);
  narrow(offset, std::min(size, int64_t{8} + load<uint32_t>(peek(8).substr(4), std::endian::little)));
}

void AudioInput::narrow(int64_t offset, int64_t count) {
  std::tie(offset_, size, position, buffer_start_) = std::tuple(offset, count, 0, 0);
  buffer_.clear();
}

// After a signal to stop, a pipe ends with what had arrived by then.
int64_t AudioInput::fetch(char* bytes, int64_t count, int64_t place) {
  const int number = descriptor_.number();
  std::array<pollfd, 2> waits{{{number, POLLIN}, {stop_, POLLIN}}};
  if (size < 0) TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), -1));
  if (waits[1].revents != 0 && left_after_stop_ < 0 && ioctl(number, FIONREAD, &left_after_stop_) != 0) return 0;
  count = std::min(count, size >= 0 ? size - place : (left_after_stop_ < 0 ? count : left_after_stop_));
  if (count <= 0) return 0;
  count = TEMP_FAILURE_RETRY(size < 0 ? ::read(number, bytes, count) : pread(number, bytes, count, offset_ + place));
  if (count < 0) fault = "cannot be read: " + last_system_error();
  if (count > 0 && left_after_stop_ > 0) left_after_stop_ -= static_cast<int>(count);
  return std::max<int64_t>(count, 0);
}

// A pipe cannot jump to a position, so it is read up to there.
std::string_view AudioInput::peek(int64_t count) {
  const auto end = [this] { return buffer_start_ + std::ssize(buffer_); };
  if (size >= 0 && (position < buffer_start_ || position > end())) {
    buffer_start_ = position;
    buffer_.clear();
  }
  for (std::array<char, kBlockBytes> block; end() < position + count;) {
    const int64_t used = std::min(position, end()) - buffer_start_, got = fetch(block.data(), kBlockBytes, end());
    if (got == 0) break;
    buffer_.erase(0, used).append(block.data(), got);
    buffer_start_ += used;
  }
  return std::string_view(buffer_).substr(std::min(position, end()) - buffer_start_, count);
}

int64_t AudioInput::read(char* bytes, int64_t count) {
  if (count <= 0 || peek(1).empty()) return 0;
  count = static_cast<int64_t>(buffer_.copy(bytes, count, position - buffer_start_));
  position += count;
  return count;
}

AudioOutput::AudioOutput(const std::filesystem::path& path) : name(path == "-" ? "standard output" : path) {
  if (!is_pipe(path)) {
    file.emplace(path);
    return;
  }
  size = -1;
  pipe_ = Descriptor(path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!pipe_) throw FileError(name, "cannot be written: {}", last_system_error());
  if (isatty(pipe_.number()) != 0) throw FileError(name, "is a terminal; pipe the audio into a program or a file");
}

void AudioOutput::write(std::string_view bytes) try {
  if (file) {
    const int64_t place = origin_ + position;
    Bytes::write(bytes);
    file->write_at(place, bytes);
  } else if (!pipe_.write_all(bytes)) {
    throw FileError(name, "cannot be written: {}", last_system_error());
  }
} catch (...) {
  failure = std::current_exception();
}

void AudioOutput::copy(AudioInput& input, int64_t start, int64_t end) {
  for (input.position = start; input.position < end; input.position += kBlockBytes)
    file->append(input.peek(std::min(kBlockBytes, end - input.position)));
  if (!input.fault.empty()) throw FileError(input.name, "{}", input.fault);
  origin_ = file->size();
  position = size = 0;
}

}  // namespace quell
