#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "io/feature_conversion.h"

namespace quell {
namespace {

class FeaturesCommand : public Command {
 public:
  void declare(Settings& settings) override {
    options_.declare(settings);
    outputs_.declare(settings);
  }

  std::string_view details() const override {
    return "Recordings become log power spectra, in Hamming frames of 32 ms at half overlap. Features are copied.\n\n"
           "  quell features noisy/ noisy.pfile --rate 8000 --write-norm noisy.norm\n"
           "  quell features feats.scp feats.pfile\n"
           "  quell features noisy.pfile arrays/ --each npy";
  }

  ExitStatus run(const Context& context) override {
    const ConversionTotals totals = convert_features(options_, outputs_, context.threads, context.reporter);
    context.reporter.note(fmt::format("Wrote {} with {} to {}", counted(totals.utterances, "utterance"),
                                      counted(totals.frames, "frame"), options_.out.string()));
    return ExitStatus::success;
  }

 private:
  ConversionOptions options_;
  Outputs outputs_{"features"};
};

}  // namespace

std::unique_ptr<Command> make_features_command() { return std::make_unique<FeaturesCommand>(); }

}  // namespace quell
