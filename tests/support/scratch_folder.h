#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quell {

/// A new, empty folder that is removed with everything in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// The sorted relative names of all files under it, hidden ones too.
  std::vector<std::string> files() const;

 private:
  std::filesystem::path path_;
};

}  // namespace quell
