#include "trainer/run/train_options.h"

#include "enhance/built_in_model.h"

namespace quell {

void TrainOptions::declare(Settings& settings) {
  settings_ = &settings;
  settings.add("out", out, "DIR", "the folder for the model, the log and the checkpoint");
  sources.declare(settings);
  settings.add("init", init, "MODEL",
               "start from this model's shape, weights, loss and mixing; a file, or studio, live or tiny");
  device.declare(settings);
  sums.declare(settings);
  loop.declare(settings);
  settings.add("time-limit", time_limit_minutes, {0, 1e9}, "minutes after which to save a checkpoint and stop");
  config.declare(settings);
}

void TrainOptions::continue_run(const Checkpoint& run) {
  if (!run.identity.contains("init")) init.clear();  // It cannot be compared, and the run needs it no more.
  config.fine_tunes = !run.identity.contains("init") || !run.identity.at("init").empty();
  config.pool.planned_steps = run.planned_steps;
  take_settings_from(run, *settings_);
}

void TrainOptions::resolve(const Settings& given, const Device& on, Reporter& reporter) {
  ModelConfig& model = config.model;
  if (!init.empty()) {
    ModelFile start = open_model(init);
    start.training["network"] = start.model.config.network == NetworkKind::band ? "band" : "dense";
    if (start.format_version == 1) migrate_training_settings(start.training);
    config.inherit(start.training, given);
    config.start_from(std::move(start.model), given);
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

LoopOptions TrainOptions::loop_for(int64_t steps_per_epoch) const {
  LoopOptions options = loop;
  options.validates_start = config.fine_tunes;
  options.remedy += ", with another --out; this one keeps its last good checkpoint";
  if (options.valid_every || !config.holds_out || !sources.valid_noisy.empty()) return options;
  // Validation takes at least one batch, however short an epoch is; and a band network may not finish even one.
  constexpr int64_t kLeastSteps = 25, kMostBandSteps = 500;
  const bool is_band = config.model.network == NetworkKind::band;
  options.valid_every = std::clamp(steps_per_epoch, kLeastSteps, is_band ? kMostBandSteps : INT64_MAX);
  return options;
}

}  // namespace quell
