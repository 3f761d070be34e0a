#pragma once

#include <memory>
#include <string_view>

#include "base/reporter.h"
#include "base/settings.h"

namespace quell {

enum class ExitStatus { success = 0, failed_job = 1, wrong_call = 2, can_go_on = 75 };

/// What the options that every subcommand has, --quiet and --threads, come to.
struct Context {
  Reporter& reporter;
  int threads;
  /// All that was declared, with the origin of each value.
  const Settings& settings;
};

/// One subcommand of `quell`. An Error that leaves `run` is printed and becomes the exit status.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Settings& settings) = 0;
  /// Whether it has --config, which reads its settings from an INI file.
  virtual bool takes_config() const { return false; }
  /// Paragraphs and examples for --help, beyond the one-line summary.
  virtual std::string_view details() const { return {}; }
  virtual ExitStatus run(const Context& context) = 0;
};

}  // namespace quell
