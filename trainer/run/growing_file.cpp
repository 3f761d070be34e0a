#include "trainer/run/growing_file.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {

GrowingFile::GrowingFile(std::filesystem::path path, FunctionRef<size_t(std::string_view)> length_to_keep)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (!file_) fail();
  const std::string bytes = read_file(path_);
  if (const size_t length = length_to_keep(bytes); length < bytes.size()) resize_file(path_, length);
}

void GrowingFile::append(std::string_view bytes) {
  if (!file_.write_all(bytes)) fail();
}

void GrowingFile::sync() {
  if (fsync(file_.number()) != 0) fail();
}

void GrowingFile::fail() const { throw FileError(path_, "cannot be written: {}", last_system_error()); }

}  // namespace quell
