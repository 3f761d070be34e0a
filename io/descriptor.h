#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <utility>

namespace quell {

/// Owns an open file descriptor, or none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  /// False, with errno set, if not all of them could be written.
  [[nodiscard]] bool write_all(std::string_view bytes) const {
    for (ssize_t count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
      count = TEMP_FAILURE_RETRY(write(number_, bytes.data(), bytes.size()));
      if (count < 0) return false;
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace quell
