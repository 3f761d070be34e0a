#include "trainer/bptrain/arguments.h"

#include "base/error.h"
#include "base/text.h"

namespace quell {
namespace {

Setting& add_range(Settings& settings, const std::string& name, Segment& sentences, std::string help) {
  const auto parse = [&sentences, name](std::string_view text) {
    const auto ends = split(text, '-');
    const auto first = to_number<int>(ends.front());
    const auto last = to_number<int>(ends.back());
    if (ends.size() != 2 || !first || !last || *first > *last) {
      throw UsageError("{} must be a first and a last sentence, such as 0-99, not '{}'", name, text);
    }
    sentences = {*first, int64_t{*last} - *first + 1};
  };
  const auto print = [&sentences] {
    return fmt::format("{}-{}", sentences.first, sentences.first + sentences.count - 1);
  };
  return settings.add({.name = name, .value_name = "A-B", .help = std::move(help), .parse = parse, .print = print});
}

void add_interval(Settings& settings, std::string_view kind, BptrainArguments::Interval& interval) {
  settings.add(fmt::format("init_randem_{}_min", kind), interval.min, {-1e6, 1e6},
               fmt::format("the least {} that is drawn", kind));
  settings.add(fmt::format("init_randem_{}_max", kind), interval.max, {-1e6, 1e6}, "and the greatest");
}

}  // namespace

void BptrainArguments::declare(Settings& settings) {
  settings.section("Files");
  settings.add("fea_file", fea_file, "PFILE", "the inputs").required();
  settings.add("targ_file", targ_file, "PFILE", "the targets, which are used as they are").required();
  settings.add("norm_file", norm_file, "FILE", "normalises the inputs").required();
  add_range(settings, "train_sent_range", train_sentences, "the sentences to train on, counted from 0").required();
  add_range(settings, "cv_sent_range", cv_sentences, "the sentences to cross-validate on").required();
  // Scripts pass an empty name in their first epoch.
  settings.add("initwts_file", initwts_file, "WTS", "the weights to start from, instead of random ones").parse =
      [this](std::string_view text) { initwts_file = text; };
  settings.add("outwts_file", outwts_file, "WTS", "the weights after the epoch").required();
  settings.add("log_file", log_file, "FILE", "ends with the cross-validation error and the time").required();

  settings.section("Network");
  settings.add("layersizes", layersizes, {1, 1 << 20}, "the size of the input, then of each layer").required();
  settings.add("numlayers", numlayers, {0, 1e9}, "is ignored");
  settings.add_choice("activation", activation, {{"relu", Activation::relu}, {"sigmoid", Activation::sigmoid}},
                      "which version of BPtrain to follow");
  settings.add("fea_dim", fea_dim, {1, 1 << 20}, "values in a frame").required();
  settings.add("fea_context", fea_context, {1, 1001}, "frames in a window").required();
  settings.add("targ_offset", targ_offset, {0, 1000}, "the target's frame within the window");

  settings.section("Training");
  settings.add("bunchsize", bunchsize, {1, 1 << 24}, "samples in a step").required();
  settings.add("traincache", traincache, {1, 1e12}, "samples in a chunk, within which they are shuffled");
  settings.add("lrate", lrate, {0, 1e30}, "the learning rate").required();
  settings.add("momentum", momentum, {0, 1}, "the share of the last step that the next repeats");
  settings.add("weightcost", weightcost, {0, 10}, "pulls weights, but not biases, towards zero");
  settings.add("dropoutflag", dropoutflag, {0, 1}, "1 turns dropout on");
  settings.add("visible_omit", omit.input, {0, 0.95}, "the share of the input that is dropped");
  settings.add("hid_omit", omit.hidden, {0, 0.95}, "the same for the hidden layers");
  settings.add("init_randem_seed", seed, {-1e18, 1e18}, "decides the first weights, the order of samples and dropout");
  add_interval(settings, "weight", initial_weights);
  add_interval(settings, "bias", initial_biases);
  settings.add("gpu_used", gpu_used, {1, 4096}, "how many GPUs train");
}

void BptrainArguments::validate(int ranks) const {
  if (layersizes.size() < 2) throw UsageError("layersizes needs an input size and an output size at least");
  if (targ_offset >= fea_context) {
    throw UsageError("targ_offset ({}) must be less than fea_context ({})", targ_offset, fea_context);
  }
  const int window = fea_dim * fea_context;
  if (layersizes.front() != window && layersizes.front() != window + fea_dim) {
    throw UsageError("layersizes starts with {}, but {} frames of {} values make {}, or {} with a noise estimate",
                     layersizes.front(), fea_context, fea_dim, window, window + fea_dim);
  }
  if (gpu_used != ranks) {
    throw UsageError("gpu_used={0} needs a process for each GPU, as from 'mpirun -n {0}', but this run has {1}",
                     gpu_used, ranks);
  }
  if (bunchsize % ranks != 0) throw UsageError("bunchsize ({}) must be a multiple of gpu_used ({})", bunchsize, ranks);
}

WindowLayout BptrainArguments::layout() const {
  return {fea_dim, targ_offset, fea_context - 1 - targ_offset, layersizes.front() > fea_dim * fea_context};
}

OptimiserOptions BptrainArguments::optimiser(int64_t steps) const {
  // Our gradient is that of the mean over samples and outputs. BPtrain's sums over the outputs, and is divided by the
  // bunch size twice.
  const double gradient_ratio = static_cast<double>(layersizes.back()) / bunchsize;
  const double rate = activation == Activation::relu ? lrate * (1.0 - momentum) : lrate;
  return {.rule = {.kind = OptimiserKind::sgd,
                   .momentum = momentum,
                   .weight_decay = static_cast<float>(weightcost / gradient_ratio)},
          .schedule = {
              .peak_rate = static_cast<float>(rate * gradient_ratio), .steps_per_epoch = steps, .total_steps = steps}};
}

}  // namespace quell
