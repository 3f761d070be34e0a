#pragma once

namespace quell {

/// From now on SIGINT, SIGTERM and SIGUSR1 only ask the program to stop. Another SIGINT, a second or more after the
/// first, does what it did before. Call it once.
void catch_stop_signals();

/// Whether one of them has come. It costs no more than reading a variable.
bool was_asked_to_stop();

}  // namespace quell
