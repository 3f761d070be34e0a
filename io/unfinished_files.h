#pragma once

#include <filesystem>

#include "io/descriptor.h"

// What a signal that ends the program does to unfinished files: it removes them, unless they hold a live recording.

namespace quell {

/// From now on SIGINT, SIGTERM and SIGHUP remove the unfinished files before they end the program. A signal that is
/// being ignored, as under nohup, stays so. Call it once.
void remove_unfinished_files_on_signal();

/// Makes a new file, open for reading and writing. Gives no descriptor, with errno set, if it cannot.
Descriptor create_unfinished_file(const std::filesystem::path& path);
/// To be called once the file is renamed or removed.
void forget_unfinished_file(const std::filesystem::path& path);

/// From now on the first such signal only makes `stop_descriptor` readable, which ends the pipes that are being read,
/// so that what came through them is saved. Another, a second or more later, does as before.
void save_recording_on_signal();
int stop_descriptor();
/// Ends the program by the signal that has come, if one has, so that its caller can tell.
void pass_signal_on();

}  // namespace quell
