#include "tests/support/scratch_folder.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "quell-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw FileError(name, "cannot be made: {}", last_system_error());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::vector<std::string> ScratchFolder::files() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(path_));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace quell
