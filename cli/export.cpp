#include "base/error.h"
#include "cli/commands.h"
#include "enhance/model_file.h"
#include "features/io/extension.h"
#include "trainer/bptrain/conversion.h"

namespace quell {
namespace {

class ExportCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add("out", out_, "OUT", "the file to write; its ending chooses the format").positional().required();
    settings.add("model", model_, "MODEL", "the model to export").required();
    declare_bptrain_dropout(settings, dropout_, "for .wts: the visible_omit and hid_omit that BPtrain will be given");
  }

  std::string_view details() const override {
    return "NAME.wts is for BPtrain, and comes with NAME.input.norm and NAME.target.norm.\n\n"
           "  quell export mlp.wts --model run/model.safetensors";
  }

  ExitStatus run(const Context& context) override {
    if (extension_of(out_) != ".wts") throw UsageError("{} must end in .wts", out_.string());
    export_wts(load_model(model_).model, out_, dropout_, context.reporter);
    return ExitStatus::success;
  }

 private:
  std::filesystem::path out_, model_;
  DropoutRates dropout_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace quell
