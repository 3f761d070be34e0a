#pragma once

#include <string_view>

namespace quell {

/// The release, as "major.minor.patch".
std::string_view version();

}  // namespace quell
