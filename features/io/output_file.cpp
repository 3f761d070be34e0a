#include "features/io/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <utility>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  if (std::filesystem::is_directory(path_, error)) throw FileError(path_, "cannot be written: it is a folder");
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
  std::filesystem::create_directories(folder, error);
  if (error) throw FileError(path_, "cannot be written: {}", error.message());

  // Not derived from the file's name, which may already be as long as names can be.
  std::random_device entropy;
  temporary_path_ = folder / fmt::format(".quell-{:08x}{:08x}.part", entropy(), entropy());
  descriptor_ = open(temporary_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(temporary_path_.c_str());
}

void OutputFile::append(std::string_view bytes) { write_at(size_, bytes); }

void OutputFile::write_at(int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0) fail();
    bytes.remove_prefix(written);
    offset += written;
  }
  size_ = std::max(size_, offset);
}

void OutputFile::commit() {
  if (fsync(descriptor_) != 0 || rename(temporary_path_.c_str(), path_.c_str()) != 0) fail();
  close(std::exchange(descriptor_, -1));
}

void OutputFile::fail() const { throw FileError(path_, "cannot be written: {}", last_system_error()); }

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.append(bytes);
  file.commit();
}

}  // namespace quell
