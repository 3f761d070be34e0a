#include <fmt/core.h>

#include "cli/commands.h"
#include "io/outputs.h"
#include "nnet/file/model_file.h"
#include "trainer/bptrain/conversion.h"

namespace quell {
namespace {

class ImportCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add("in", in_, "IN.wts", "weights from BPtrain or quell bptrain").positional().required();
    settings.add("out", out_, "OUT", "the model file to write").positional().required();
    options_.declare(settings);
    outputs_.declare(settings);
  }

  std::string_view details() const override {
    return "  quell import mlp.50.wts model.safetensors --rate 8000 --dropout 0.1,0.2 \\\n"
           "    --norm noisy.norm --target-norm clean.norm";
  }

  ExitStatus run(const Context& context) override {
    for (const auto& input : {in_, options_.norm, options_.target_norm}) outputs_.add_input(input);
    outputs_.claim(out_);
    const Model model = import_wts(in_, options_, context.reporter);
    outputs_.write(out_, encode_model(model));
    if (!context.settings.find("dropout")->was_given())
      context.reporter.warn(
          "if the network was trained with dropoutflag=1, its output's level is wrong without --dropout; 0,0 says that "
          "it was not");
    const DenseConfig& dense = model.config.dense;
    context.reporter.note(fmt::format("Wrote {}: {} frames of context, {} a noise estimate", out_.string(),
                                      dense.context, dense.noise_frames > 0 ? "with" : "without"));
    return ExitStatus::success;
  }

 private:
  std::filesystem::path in_, out_;
  ImportOptions options_;
  Outputs outputs_{"import"};
};

}  // namespace

std::unique_ptr<Command> make_import_command() { return std::make_unique<ImportCommand>(); }

}  // namespace quell
