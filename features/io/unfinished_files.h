#pragma once

#include <filesystem>

#include "features/io/descriptor.h"

// Keeps track of temporary files, so that a signal that ends the program leaves none behind.

namespace quell {

/// From now on SIGINT, SIGTERM and SIGHUP remove the unfinished files before they end the program. A signal that is
/// being ignored, as under nohup, stays so. Call it once.
void remove_unfinished_files_on_signal();

/// Makes a new file, open for reading and writing. Gives no descriptor, with errno set, if it cannot.
Descriptor create_unfinished_file(const std::filesystem::path& path);
/// To be called once the file is renamed or removed.
void forget_unfinished_file(const std::filesystem::path& path);

/// A child process is killed before the files are removed, or it might write one of them anew.
void note_running_child(pid_t child);
void forget_running_child(pid_t child);

}  // namespace quell
