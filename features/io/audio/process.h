#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "features/io/descriptor.h"

namespace quell {

/// The program to start is not installed.
class MissingProgram : public Error {
 public:
  using Error::Error;
};

/// Another program, started without a shell, with a channel to its standard input and output.
/// It is killed if it still runs when this object goes.
class Process {
 public:
  /// The first argument names the program, which is looked for in PATH.
  explicit Process(std::vector<std::string> arguments);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Writes to its standard input. False if it has stopped reading.
  bool send(std::string_view bytes);
  /// Its standard output, for the caller to read.
  Descriptor output() const;
  /// All of its standard output.
  std::string read_output();

  /// Ends its input and waits. True if it exits with 0.
  bool finish();
  /// The start of what it wrote to standard error.
  std::string messages() const;

 private:
  Descriptor channel_, messages_;
  pid_t id_ = 0;
};

/// `text` as one word of a shell command that we show to the user.
std::string shell_quoted(std::string_view text);

}  // namespace quell
