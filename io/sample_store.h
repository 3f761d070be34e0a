#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/descriptor.h"

namespace quell {

/// A signal of any length in constant memory, for work that needs several passes over it. A long one lies in a
/// nameless file in TMPDIR or /var/tmp. One thread at a time may use it.
class SampleStore {
 public:
  SampleStore() = default;
  /// Copies samples that are in memory anyway.
  template <std::convertible_to<std::span<const float>> Samples>
  SampleStore(const Samples& samples) : size_(std::ssize(samples)), window_(samples.begin(), samples.end()) {}

  int64_t size() const { return size_; }
  void append(std::span<const float> samples);
  /// Hides what lies beyond `size`, or shows it again. Nothing is appended after that.
  void set_size(int64_t size) { size_ = size; }

  /// `count` samples from `start` on, with zeros outside the signal. They last until the next call.
  std::span<const float> at(int64_t start, int64_t count) const;

  /// Calls `visit` with the start and the samples of each block, of `length` but for the last.
  void for_each_block(const auto& visit, int64_t length = 1 << 14) const {
    for (int64_t start = 0; start < size_; start += length) visit(start, at(start, std::min(length, size_ - start)));
  }

 private:
  void write_out() const;

  int64_t size_ = 0;
  Descriptor file_;
  mutable std::vector<float> window_, padded_, unwritten_;
  mutable int64_t window_start_ = 0;
};

}  // namespace quell
