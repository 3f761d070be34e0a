#include "cli/train_options.h"

#include "enhance/built_in_model.h"

namespace quell {

void TrainOptions::declare(Settings& settings) {
  settings.add("out", out, "DIR", "the folder for the model, the log and the checkpoint");
  sources.declare(settings);
  settings.add("init", init, "MODEL", "start from this model's shape and weights; 'built-in' is the built-in one");
  device.declare(settings);
  sums.declare(settings);
  loop.declare(settings);
  settings.add("time-limit", time_limit_minutes, {0, 1e9}, "minutes after which to save a checkpoint and stop");
  config.declare(settings);
}

void TrainOptions::resolve(const Settings& given, const Device& on, Reporter& reporter) {
  if (!init.empty()) config.start_from(open_model(init).model, given);
  config.mixes = sources.are_mixed();
  config.resolve(given, on, reporter);
}

}  // namespace quell
