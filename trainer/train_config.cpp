#include "trainer/train_config.h"

#include "base/error.h"

namespace quell {
namespace {

constexpr int64_t kDefaultEpochs = 10;

}  // namespace

void TrainConfig::declare(Settings& settings) {
  declare_training(settings);
  model.declare(settings);
}

void TrainConfig::declare_training(Settings& settings) {
  settings.section("Training");
  settings.add("steps", steps, {1, 1e12}, "the length of the run in steps");
  settings.add("epochs", epochs, {1, 1e6}, fmt::format("or in passes over the data; {}, unless given", kDefaultEpochs));
  settings.add("batch", batch, {1, 1 << 24}, "examples in a step");
  settings.add("seed", seed, {0, 1e18}, "decides the first weights, the order of examples and dropout");
  settings.add_choice<std::optional<Precision>>(
      "precision", precision, {{"auto", std::nullopt}, {"fp32", Precision::fp32}, {"bf16", Precision::bf16}},
      "of the products; weights are always kept in fp32. auto is bf16 where the device has it");
  dropout.declare(settings);
  pretraining.declare(settings);
  optimiser.declare(settings);
}

void TrainConfig::resolve(const Settings& given, const Device& device, Reporter& reporter) {
  model.resolve();
  pretraining.validate(model);
  if (steps && epochs) {
    // A flag wins over a file's other way to give the length, too.
    const auto order = given.find("steps")->origin <=> given.find("epochs")->origin;
    if (order == 0) throw UsageError("give either steps or epochs, not both");
    (order > 0 ? epochs : steps).reset();
  }
  if (!steps && !epochs) epochs = kDefaultEpochs;

  if (!device.supports(Precision::bf16)) {
    if (precision == Precision::bf16)
      reporter.warn(fmt::format("{} has no bf16, so training is in fp32", device.name()));
    precision = Precision::fp32;
  }
  precision = precision.value_or(Precision::bf16);
}

OptimiserOptions TrainConfig::optimiser_for(int64_t steps_per_epoch) const {
  OptimiserOptions options = optimiser;
  options.schedule.steps_per_epoch = steps_per_epoch;
  options.schedule.total_steps = steps ? *steps : epochs.value() * steps_per_epoch;
  return options;
}

}  // namespace quell
