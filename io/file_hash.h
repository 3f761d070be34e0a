#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace quell {

uint64_t hash_of_text(std::string_view text);
/// Of every byte of a file, in constant memory. Failures are FileErrors.
uint64_t hash_of_file(const std::filesystem::path& path);

}  // namespace quell
