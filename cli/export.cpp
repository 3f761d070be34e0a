#include "enhance/onnx/export.h"

#include "base/error.h"
#include "base/limits.h"
#include "cli/commands.h"
#include "enhance/built_in_model.h"
#include "enhance/enhancer.h"
#include "io/extension.h"
#include "io/outputs.h"
#include "trainer/bptrain/conversion.h"

namespace quell {
namespace {

class ExportCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add("out", out_, "OUT", "the file to write; its ending chooses the format").positional().required();
    settings.add("model", model_, "MODEL", "the model to export");
    settings
        .add("rate", rate_, {kMinAudioRate, kMaxAudioRate},
             "for .onnx: the sample rate that a band model's graph takes; 16,000, unless given")
        .value_name = "HZ";
    settings.add("limit", limit_db_, {0, 1000}, "for .onnx: remove at most this many dB").value_name = "DB";
    declare_bptrain_dropout(settings, dropout_, "for .wts: the visible_omit and hid_omit that BPtrain will be given");
    outputs_.declare(settings);
  }

  std::string_view details() const override {
    return "NAME.onnx enhances a stream one spectrum at a time, with its state among its inputs and outputs.\n"
           "NAME.wts is for BPtrain, and comes with NAME.input.norm and NAME.target.norm.\n"
           "NAME.safetensors is the model in float16, at half the size, with int8's rounding if it uses that.\n\n"
           "  quell export denoiser.onnx --rate 48000\n"
           "  quell export mlp.wts --model run/model.safetensors";
  }

  ExitStatus run(const Context& context) override {
    outputs_.add_input(model_);
    const std::string format = extension_of(out_);
    if (format != ".wts" && context.settings.find("dropout")->was_given()) throw UsageError("--dropout goes with .wts");
    if (format != ".onnx" && (rate_ || limit_db_)) throw UsageError("--rate and --limit go with .onnx");
    if (format == ".onnx") {
      const Model model = open_model(model_).model;
      outputs_.claim(out_);
      const int rate = rate_.value_or(model.config.network == NetworkKind::band ? 16000 : model.config.rate);
      outputs_.write(out_, encode_onnx(model, rate, limit_db_.value_or(kDefaultLimitDb)));
    } else if (format == ".safetensors") {
      outputs_.claim(out_);
      outputs_.write(out_, encode_model_in_float16(open_model(model_)));
    } else if (format == ".wts") {
      for (const auto& path : wts_outputs(out_)) outputs_.claim(path);
      export_wts(open_model(model_).model, out_, dropout_, context.reporter);
      for (const auto& path : wts_outputs(out_)) outputs_.adopt(path);
    } else {
      throw UsageError("{} must end in .onnx, .safetensors or .wts", out_.string());
    }
    return ExitStatus::success;
  }

 private:
  std::filesystem::path out_;
  std::filesystem::path model_ = kLiveModel;
  std::optional<int> rate_;
  std::optional<double> limit_db_;
  DropoutRates dropout_;
  Outputs outputs_{"export"};
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace quell
