#pragma once

#include <filesystem>
#include <string>

#include "base/text.h"

namespace quell {

/// The ending that chooses a file's format, with its dot and in lower case.
inline std::string extension_of(const std::filesystem::path& path) { return lower_case(path.extension().string()); }

}  // namespace quell
