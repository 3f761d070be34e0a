#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "base/error.h"
#include "nnet/backend.h"

namespace quell {

/// An array in a device's memory, which starts as zeros and frees itself.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Backend& backend, size_t size) : memory_(backend.allocate(size * sizeof(T))), size_(size) {}
  Buffer(Backend& backend, std::span<const T> host) : Buffer(backend, host.size()) { upload(backend, host); }

  T* data() const { return static_cast<T*>(memory_.get()); }
  size_t size() const { return size_; }
  std::span<T> span() const { return {data(), size_}; }

  void upload(Backend& backend, std::span<const T> host, size_t offset = 0) const {
    if (offset + host.size() > size_) {
      throw Error("{} values at {} do not fit a buffer of {}", host.size(), offset, size_);
    }
    backend.copy_in(host.data(), data() + offset, host.size_bytes());
  }

  std::vector<T> download(Backend& backend) const {
    std::vector<T> host(size_);
    backend.copy_out(data(), host.data(), size_ * sizeof(T));
    return host;
  }

 private:
  DeviceMemory memory_;
  size_t size_ = 0;
};

}  // namespace quell
