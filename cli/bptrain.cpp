#include "base/error.h"
#include "base/stopwatch.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "io/outputs.h"
#include "trainer/bptrain/epoch.h"
#include "trainer/ranks/rank.h"
#include "trainer/ranks/sums.h"

namespace quell {
namespace {

/// Scripts read the last two lines, which are BPtrain's to the letter.
std::string log_text(const Settings& settings, const BptrainEpoch& epoch, double seconds) {
  std::string text = "parameters input:\n";
  for (const Setting& setting : settings.all()) {
    if (!setting.is_positional) text += fmt::format("{:<24}{}\n", setting.name + ":", setting.print());
  }
  text += fmt::format("Trained on {} samples, and cross-validated on {}.\n", epoch.training_samples, epoch.cv_samples);
  return text + fmt::format("CV over. squared error: {:f}\nTotal cost time: {:.1f} s.\n", epoch.cv_error, seconds);
}

class BptrainCommand : public Command {
 public:
  void declare(Settings& settings) override {
    declare_assignments(settings);
    device_.declare(settings);
    sums_.declare(settings);
    settings.add_choice("precision", precision_, {{"fp32", Precision::fp32}, {"bf16", Precision::bf16}},
                        "of the products; weights are always kept in fp32");
    outputs_.declare(settings);
    arguments_.declare(settings);
  }

  std::string_view details() const override {
    return "Takes the arguments of Xu et al.'s BPtrain, and so does a link to quell that is named BPtrain.\n\n"
           "  quell bptrain fea_file=noisy.pfile targ_file=clean.pfile norm_file=noisy.norm \\\n"
           "    train_sent_range=0-899 cv_sent_range=900-999 layersizes=1548,2048,2048,2048,129 \\\n"
           "    fea_dim=129 fea_context=11 targ_offset=5 bunchsize=128 lrate=1 momentum=0.5 \\\n"
           "    activation=sigmoid outwts_file=mlp.1.wts log_file=mlp.1.log";
  }

  ExitStatus run(const Context& context) override {
    const Stopwatch watch;
    Rank rank(context.reporter);
    arguments_.validate(rank.ranks().count());
    if (rank.ranks().is_leader()) {
      lead(rank, context, watch);
    } else {
      train(rank, context);
    }
    rank.ranks().finish();
    return ExitStatus::success;
  }

 private:
  BptrainEpoch train(Rank& rank, const Context& context) {
    const auto device = rank.open_device(device_);
    const Precision precision = choose_precision(*device, precision_, rank);
    const int threads = rank.threads(*context.settings.find("threads"), context.threads);
    const auto backend = device->open_training_backend(threads);
    const auto exchange = sums_.open(*backend, rank.ranks());
    return run_bptrain_epoch(arguments_, *backend, {rank.ranks(), exchange.get()}, precision, threads, rank);
  }

  void lead(Rank& rank, const Context& context, const Stopwatch& watch) {
    for (const auto& input : {arguments_.fea_file, arguments_.targ_file, arguments_.norm_file, arguments_.initwts_file})
      outputs_.add_input(input);
    for (const auto& output : {arguments_.outwts_file, arguments_.log_file}) outputs_.claim(output);
    // Opened first, so that a wrong path does not cost the whole epoch.
    OutputFile weights(arguments_.outwts_file);
    OutputFile log(arguments_.log_file);
    const BptrainEpoch epoch = train(rank, context);
    weights.append(encode_wts(epoch.network));
    outputs_.commit(weights);
    log.append(log_text(context.settings, epoch, watch.seconds()));
    outputs_.commit(log);
    context.reporter.note(
        fmt::format("Wrote {}; its cross-validation error is {:f}", weights.path().string(), epoch.cv_error));
  }

  BptrainArguments arguments_;
  DeviceChoice device_;
  SumsChoice sums_;
  Outputs outputs_{"bptrain"};
  Precision precision_ = Precision::fp32;
};

}  // namespace

std::unique_ptr<Command> make_bptrain_command() { return std::make_unique<BptrainCommand>(); }

}  // namespace quell
