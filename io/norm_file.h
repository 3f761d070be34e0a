#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "features/normaliser.h"

namespace quell {

/// Reads QuickNet's text: "vec N", N means, "vec N", N reciprocal standard deviations. Failures are FileErrors.
Normaliser read_norm_file(const std::filesystem::path& path);
/// The same from trimmed lines, as if they were the file `path`.
Normaliser parse_norm_file(const std::filesystem::path& path, const std::vector<std::string>& lines);

/// Writes as many digits as read back to the same floats.
void write_norm_file(const std::filesystem::path& path, const Normaliser& normaliser);

}  // namespace quell
