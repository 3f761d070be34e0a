#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/read_file.h"
#include "io/paths.h"
#include "io/unfinished_files.h"

namespace quell {

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  const std::filesystem::file_status old = std::filesystem::status(path_, error);
  if (is_directory(old)) throw FileError(path_, "cannot be written: it is a folder");
  if (is_other(old)) throw FileError(path_, "cannot be written: it is a pipe or a device, and a file is needed");
  final_path_ = place_of(path_);
  const std::filesystem::path folder = final_path_.parent_path();
  std::filesystem::create_directories(folder, error);
  if (error) throw FileError(path_, "cannot be written: {}", error.message());

  // Not derived from the file's name, which may already be as long as names can be.
  std::random_device entropy;
  temporary_path_ = folder / fmt::format(".quell-{:08x}{:08x}.part", entropy(), entropy());
  descriptor_ = create_unfinished_file(temporary_path_);
  if (!descriptor_) fail();
  // What replaces a private file is private from the start.
  if (exists(old))
    permissions(temporary_path_, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, error);
}

OutputFile::~OutputFile() {
  if (descriptor_) unlink(temporary_path_.c_str());
  forget_unfinished_file(temporary_path_);
}

void OutputFile::append(std::string_view bytes) { write_at(size_, bytes); }

void OutputFile::write_at(int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_.number(), bytes.data(), bytes.size(), offset);
    if (written < 0) fail();
    bytes.remove_prefix(written);
    offset += written;
  }
  // The disk starts on a long file meanwhile, so that commit() has little to wait for.
  constexpr int64_t kBatchBytes = 8 << 20;
  if (offset / kBatchBytes > size_ / kBatchBytes) sync_file_range(descriptor_.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
  size_ = std::max(size_, offset);
}

void OutputFile::read_at(int64_t offset, std::span<std::byte> bytes) const {
  if (pread(descriptor_.number(), bytes.data(), bytes.size(), offset) != std::ssize(bytes)) fail();
}

void OutputFile::open_gap(int64_t offset, int64_t count) {
  constexpr int64_t kBlockBytes = 1 << 20;
  std::string block;
  for (int64_t end = size_; end > offset; end -= kBlockBytes) {
    const int64_t start = std::max(offset, end - kBlockBytes);
    block.resize(end - start);
    read_at(start, std::as_writable_bytes(std::span(block)));
    write_at(start + count, block);
  }
}

void OutputFile::take_mode_and_owner() {
  struct stat old{};
  if (stat(final_path_.c_str(), &old) != 0) return;
  // Only root may give a file away, and some file systems have neither owners nor modes.
  std::ignore = fchown(descriptor_.number(), -1, old.st_gid);
  std::ignore = fchown(descriptor_.number(), old.st_uid, -1);
  fchmod(descriptor_.number(), old.st_mode & ALLPERMS);
}

void OutputFile::commit(FunctionRef<void()> last_word) {
  if (fsync(descriptor_.number()) != 0) fail();
  last_word();
  take_mode_and_owner();
  if (rename(temporary_path_.c_str(), final_path_.c_str()) != 0) fail();
  descriptor_ = Descriptor();
}

void OutputFile::fail() const { throw FileError(path_, "cannot be written: {}", last_system_error()); }

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.append(bytes);
  file.commit();
}

}  // namespace quell
