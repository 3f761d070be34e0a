#pragma once

#include <memory>

#include "base/reporter.h"
#include "base/settings.h"

namespace quell {

enum class ExitStatus { success = 0, failed_job = 1, wrong_call = 2 };

/// What the options that every subcommand has, --quiet and --threads, come to.
struct Context {
  Reporter& reporter;
  int threads;
};

/// One subcommand of `quell`. An Error that leaves `run` is printed and becomes the exit status.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Settings& settings) = 0;
  virtual ExitStatus run(const Context& context) = 0;
};

}  // namespace quell
