#include "cli/train_options.h"

namespace quell {

void TrainOptions::declare(Settings& settings) {
  settings.add("out", out, "DIR", "the folder for the model and the log");
  settings.add("noisy", noisy, "SRC", "noisy speech, as audio or as log power spectra");
  settings.add("clean", clean, "SRC", "the same speech without the noise");
  settings.add("valid-noisy", valid_noisy, "SRC", "held-out noisy speech, by which the best model is chosen");
  settings.add("valid-clean", valid_clean, "SRC", "its clean partner");
  device.declare(settings);
  loop.declare(settings);
  config.declare(settings);
}

}  // namespace quell
