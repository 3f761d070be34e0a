#include "cli/train_options.h"

#include "enhance/built_in_model.h"

namespace quell {

void TrainOptions::declare(Settings& settings) {
  settings_ = &settings;
  settings.add("out", out, "DIR", "the folder for the model, the log and the checkpoint");
  sources.declare(settings);
  settings.add("init", init, "MODEL", "start from this model's shape and weights; 'built-in' is the built-in one");
  device.declare(settings);
  sums.declare(settings);
  loop.declare(settings);
  settings.add("time-limit", time_limit_minutes, {0, 1e9}, "minutes after which to save a checkpoint and stop");
  config.declare(settings);
}

void TrainOptions::continue_run(const Checkpoint& run) {
  if (!run.identity.contains("init")) init.clear();  // It cannot be compared, and the run needs it no more.
  take_settings_from(run, *settings_);
}

void TrainOptions::resolve(const Settings& given, const Device& on, Reporter& reporter) {
  ModelConfig& model = config.model;
  if (!init.empty()) {
    config.start_from(open_model(init).model, given);
  } else {
    if (!given.find("network")->was_given() && (config.asks_for_dense(given) || sources.hold_features())) {
      model.network = NetworkKind::dense;
    }
    if (model.network == NetworkKind::band && !given.find("rate")->was_given()) {
      const int rate = sources.highest_rate();
      model.rate = rate > 0 ? std::min(rate, BandConfig::kHighestRate) : BandConfig::kHighestRate;
    }
  }
  config.mixes = sources.are_mixed();
  config.resolve(given, on, reporter);
}

}  // namespace quell
