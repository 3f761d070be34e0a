#include "features/io/audio/virtual_file.h"

#include <sndfile.h>

#include <algorithm>
#include <mutex>

namespace quell {

VirtualFile::VirtualFile(AudioInput& input, int64_t begin, int64_t end, SF_INFO& info)
    : input_(&input), begin_(begin), end_(end), position_(begin) {
  open(SFM_READ, info);
}

VirtualFile::VirtualFile(OutputFile& output, SF_INFO& info)
    : output_(&output), begin_(output.size()), end_(begin_), position_(begin_) {
  open(SFM_WRITE, info);
}

VirtualFile::~VirtualFile() {
  if (handle_ != nullptr) sf_close(handle_);
}

void VirtualFile::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void VirtualFile::close() {
  sf_close(std::exchange(handle_, nullptr));
  rethrow_failure();
}

void VirtualFile::open(int mode, SF_INFO& info) {
  static constexpr auto kSelf = [](void* self) { return static_cast<VirtualFile*>(self); };
  SF_VIRTUAL_IO callbacks{
      .get_filelen = [](void* self) { return kSelf(self)->end_ - kSelf(self)->begin_; },
      .seek = [](sf_count_t offset, int whence, void* self) { return kSelf(self)->seek(offset, whence); },
      .read = [](void* bytes, sf_count_t count,
                 void* self) { return kSelf(self)->read(static_cast<char*>(bytes), count); },
      .write = [](const void* bytes, sf_count_t count,
                  void* self) { return kSelf(self)->write(static_cast<const char*>(bytes), count); },
      .tell = [](void* self) { return kSelf(self)->position_ - kSelf(self)->begin_; },
  };
  // libsndfile keeps the reason for a refusal in one variable for the whole process.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  handle_ = sf_open_virtual(&callbacks, mode, &info, this);
  if (handle_ != nullptr) return;
  rethrow_failure();
  refusal_ = sf_strerror(nullptr);
  if (refusal_.ends_with('.')) refusal_.pop_back();
}

int64_t VirtualFile::seek(int64_t offset, int whence) {
  constexpr int64_t kFarthest = int64_t{1} << 60;  // A damaged header can ask for any offset.
  const int64_t from = whence == SEEK_SET ? begin_ : whence == SEEK_CUR ? position_ : end_;
  position_ = std::clamp(from + std::clamp(offset, -kFarthest, kFarthest), begin_, kFarthest);
  return position_ - begin_;
}

int64_t VirtualFile::read(char* bytes, int64_t count) {
  if (input_ == nullptr || count <= 0 || position_ >= end_) return 0;
  try {
    input_->seek(position_);
    const std::string_view taken = input_->take(std::min(count, bytes_left()));
    std::ranges::copy(taken, bytes);
    position_ += std::ssize(taken);
    return std::ssize(taken);
  } catch (...) {
    failure_ = std::current_exception();
    return 0;
  }
}

// libsndfile is never told of a failure: it would set a Vorbis encoder up again as it closes, and leak the first.
int64_t VirtualFile::write(const char* bytes, int64_t count) {
  try {
    if (!failure_) output_->write_at(position_, std::string_view(bytes, count));
  } catch (...) {
    failure_ = std::current_exception();
  }
  position_ += count;
  end_ = std::max(end_, position_);
  return count;
}

}  // namespace quell
