#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace quell {

/// A name too long for the system, say, is just not a file.
bool is_file(const std::filesystem::path& path);

/// Whether the path is "-", a named pipe or a device: audio flows through it, and it is never replaced.
bool is_pipe(const std::filesystem::path& path);

/// One spelling for each place, whatever links lead there and whether or not it exists yet.
std::filesystem::path place_of(const std::filesystem::path& path);

/// Whether `place` is below `folder`. Both come from `place_of`.
bool lies_in(const std::filesystem::path& place, const std::filesystem::path& folder);

/// Whether a name that came from a file could lead out of the folder that it is put under.
bool leaves_folder(const std::filesystem::path& name);

/// Text that changes when the file is written or replaced; empty if there is none. If `is_strict`, it does so even
/// where the file's date is put back, but then also with its links or its mode.
std::string state_of(const std::filesystem::path& path, bool is_strict = false);

}  // namespace quell
