#include "features/io/audio/audio_input.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {

AudioInput::AudioInput(std::filesystem::path name, Descriptor descriptor)
    : name_(std::move(name)), descriptor_(std::move(descriptor)) {
  struct stat status{};
  if (fstat(descriptor_.number(), &status) != 0) throw FileError(name_, "cannot be read: {}", last_system_error());
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

AudioInput::AudioInput(std::filesystem::path name, std::string bytes)
    : name_(std::move(name)), buffer_(std::move(bytes)), end_(buffer_.size()) {}

std::string_view AudioInput::peek(size_t count) {
  constexpr size_t kBlockBytes = 1 << 15;
  if (end_ - start_ < count && descriptor_) {
    std::char_traits<char>::move(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    buffer_.resize(std::max({buffer_.size(), count, kBlockBytes}));
    while (end_ < count) {
      const ssize_t got = is_file()
                              ? pread(descriptor_.number(), &buffer_[end_], buffer_.size() - end_, position_ + end_)
                              : read(descriptor_.number(), &buffer_[end_], buffer_.size() - end_);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) throw FileError(name_, "cannot be read: {}", last_system_error());
      end_ += std::max<ssize_t>(got, 0);
    }
  }
  return std::string_view(buffer_).substr(start_, end_ - start_);
}

std::string_view AudioInput::take(size_t count) {
  const std::string_view bytes = peek(count).substr(0, count);
  start_ += bytes.size();
  position_ += std::ssize(bytes);
  return bytes;
}

void AudioInput::seek(int64_t position) {
  if (is_file() && (position < position_ || position - position_ > static_cast<int64_t>(end_ - start_))) {
    start_ = end_ = 0;
    position_ = std::clamp<int64_t>(position, 0, size_);
    return;
  }
  while (position_ < position && !peek(1).empty()) take(std::min<int64_t>(position - position_, end_ - start_));
}

}  // namespace quell
