#include "cli/train_options.h"

#include "enhance/built_in_model.h"

namespace quell {

void TrainOptions::declare(Settings& settings) {
  settings.add("out", out, "DIR", "the folder for the model and the log");
  sources.declare(settings);
  settings.add("init", init, "MODEL", "start from this model's shape and weights; 'built-in' is the built-in one");
  device.declare(settings);
  loop.declare(settings);
  config.declare(settings);
}

void TrainOptions::resolve(const Settings& given, const Device& on, Reporter& reporter) {
  if (!init.empty()) config.start_from(open_model(init).model, given);
  config.mixes = sources.are_mixed();
  config.resolve(given, on, reporter);
}

}  // namespace quell
