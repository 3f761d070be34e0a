#include "io/paths.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"

namespace quell {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_pipe(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return path == "-" || fs::is_fifo(status) || fs::is_character_file(status);
}

fs::path place_of(const fs::path& path) {
  std::error_code error;
  fs::path place = fs::canonical(path, error);
  if (!error) return place;
  place = (fs::absolute(path) / "").parent_path();
  return ((place_of(place.parent_path()) / place.filename()).lexically_normal() / "").parent_path();
}

bool lies_in(const fs::path& place, const fs::path& folder) {
  return place != folder && std::ranges::mismatch(folder, place).in1 == folder.end();
}

bool leaves_folder(const fs::path& name) { return name.is_absolute() || std::ranges::count(name, "..") > 0; }

std::string state_of(const fs::path& path, bool is_strict) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  const timespec& time = is_strict ? status.st_ctim : status.st_mtim;
  return fmt::format("{} {} {}.{}", status.st_size, is_strict ? 0 : status.st_ino, time.tv_sec, time.tv_nsec);
}

}  // namespace quell
