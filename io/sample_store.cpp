#include "io/sample_store.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {
namespace {

constexpr int64_t kMostInMemory = 1 << 19;
constexpr int64_t kWindowSamples = 1 << 16;

/// /tmp is often memory.
std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

[[noreturn]] void fail() {
  throw FileError(temporary_folder(), "cannot hold a long recording meanwhile: {}; set TMPDIR to another folder",
                  last_system_error());
}

}  // namespace

void SampleStore::append(std::span<const float> samples) {
  size_ += std::ssize(samples);
  if (!file_ && size_ > kMostInMemory) {
    std::string name = temporary_folder() + "/quell-XXXXXX";
    file_ = Descriptor(mkstemp(name.data()));
    if (!file_) fail();
    unlink(name.c_str());
    unwritten_.swap(window_);
    write_out();
    unwritten_.shrink_to_fit();
  }
  std::vector<float>& end = file_ ? unwritten_ : window_;
  end.insert(end.end(), samples.begin(), samples.end());
  if (std::ssize(unwritten_) >= kWindowSamples) write_out();
}

void SampleStore::write_out() const {
  if (!file_.write_all({reinterpret_cast<const char*>(unwritten_.data()), unwritten_.size() * sizeof(float)})) fail();
  unwritten_.clear();
}

std::span<const float> SampleStore::at(int64_t start, int64_t count) const {
  const int64_t first = std::clamp<int64_t>(start, 0, size_), last = std::clamp(start + count, first, size_);
  if (first < window_start_ || last > window_start_ + std::ssize(window_)) {
    write_out();
    window_start_ = first;
    window_.resize(std::min(std::max(last - first, kWindowSamples), size_ - first));
    const auto bytes = std::as_writable_bytes(std::span(window_));
    const auto place = static_cast<off_t>(first * sizeof(float));
    if (pread(file_.number(), bytes.data(), bytes.size(), place) != std::ssize(bytes)) fail();
  }
  const auto inside = std::span(window_).subspan(first - window_start_, last - first);
  if (last - first == count) return inside;
  padded_.assign(count, 0);
  if (!inside.empty()) std::ranges::copy(inside, padded_.begin() + (first - start));
  return padded_;
}

}  // namespace quell
