#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "trainer/mixing/mixed_corpus.h"

namespace quell {
namespace {

class MixCommand : public Command {
 public:
  void declare(Settings& settings) override {
    options_.declare(settings);
    outputs_.declare(settings);
  }
  bool takes_config() const override { return true; }

  std::string_view details() const override {
    return "Writes every speech file at every SNR, as 16-bit WAV. The same seed gives the same bytes.\n\n"
           "  quell mix --speech speech/ --noise noise/ --snr=-5,0,5 --out pairs/";
  }

  ExitStatus run(const Context& context) override {
    outputs_.add_input(context.settings.find("config")->print());
    const int64_t pairs = write_mixed_corpus(options_, outputs_, context.threads, context.reporter);
    context.reporter.note(fmt::format("Wrote {} to {}", counted(pairs, "pair"), options_.out.string()));
    return ExitStatus::success;
  }

 private:
  MixOptions options_;
  Outputs outputs_{"mix"};
};

}  // namespace

std::unique_ptr<Command> make_mix_command() { return std::make_unique<MixCommand>(); }

}  // namespace quell
