#include "trainer/train_config.h"

#include "base/error.h"
#include "base/text.h"
#include "trainer/devices.h"
#include "trainer/mixing/mix_plan.h"

namespace quell {
namespace {

constexpr int64_t kDefaultEpochs = 10;
constexpr int kDefaultClips = 32;

void declare_run(Settings& settings, TrainConfig& config) {
  settings.section("Training");
  settings.add("steps", config.steps, {1, 1e12}, "the length of the run in steps");
  settings.add("epochs", config.epochs, {1, 1e6},
               fmt::format("or in passes over the data; {}, unless given", kDefaultEpochs));
  settings.add("batch", config.batch, {1, 1 << 24},
               fmt::format("examples in a step, over all ranks: frames, or for a band network clips, {} unless given",
                           kDefaultClips));
  settings.add("seed", config.seed, {0, 1e18}, "decides the first weights, the examples and dropout");
  settings.add_choice<std::optional<Precision>>(
      "precision", config.precision, {{"auto", std::nullopt}, {"fp32", Precision::fp32}, {"bf16", Precision::bf16}},
      "of the products; weights are always kept in fp32. auto is bf16 where the device has it");
  settings.add("hold-out", config.holds_out,
               "without --valid-noisy, validate on a little of the data instead of learning from it");
  settings.add("check-pairs", config.checks_pairs,
               "mend or refuse pairs that are shifted in time, swapped or unrelated");
  config.pool.declare(settings);
}

/// As in the recipes. A model that is fine-tuned needs a gentler rate, and a rate that is given was chosen for AdamW.
void choose_optimiser(TrainConfig& config, const Settings& given) {
  const auto was_given = [&](const char* name) { return given.find(name)->was_given(); };
  if (config.model.network != NetworkKind::band || config.fine_tunes || was_given("optimiser") ||
      was_given("learning-rate"))
    return;
  config.optimiser.rule.kind = OptimiserKind::muon;
  config.optimiser.schedule.peak_rate = 5e-3F;
  if (!was_given("clip-norm")) config.optimiser.clip_norm = 1;
}

}  // namespace

void TrainConfig::declare(Settings& settings) {
  declare_run(settings, *this);
  dropout.declare(settings);
  loss.declare(settings);
  clip.declare(settings);
  pretraining.declare(settings);
  optimiser.declare(settings);
  settings.find("optimiser")->help +=
      ". Without this and learning-rate, a new band network gets Muon at 0.005, with a clip-norm of 1";
  mixing.declare(settings);
  model.declare(settings);
}

void TrainConfig::declare_training(Settings& settings) {
  declare_run(settings, *this);
  const bool is_band = model.network == NetworkKind::band;
  is_band ? loss.declare(settings) : dropout.declare(settings);
  is_band || mixes ? clip.declare(settings) : pretraining.declare(settings);
  optimiser.declare(settings);
  if (mixes) mixing.declare(settings);
}

std::vector<std::string> TrainConfig::without_effect(const Settings& given) {
  Settings all, effective;
  declare(all);
  declare_training(effective);
  model.declare(effective, model.network);
  std::vector<std::string> names;
  for (const Setting& setting : all.all()) {
    if (given.find(setting.name)->was_given() && effective.find(setting.name) == nullptr) names.push_back(setting.name);
  }
  return names;
}

bool TrainConfig::asks_for_dense(const Settings& given) const {
  TrainConfig copy{.model = model};
  Settings dense, band;
  copy.model.declare(dense, NetworkKind::dense);
  copy.dropout.declare(dense);
  copy.pretraining.declare(dense);
  copy.model.declare(band, NetworkKind::band);
  const auto is_asked = [&](const Setting& setting) {
    return given.find(setting.name)->was_given() && band.find(setting.name) == nullptr;
  };
  return std::ranges::any_of(dense.all(), is_asked) || given.find("frames-per-clip")->was_given();
}

void TrainConfig::start_from(Model start, const Settings& given) {
  Settings own;
  start.config.declare(own, start.config.network);
  for (const Setting& setting : own.all()) {
    const Setting* asked = given.find(setting.name);
    if (asked->was_given() && asked->print() != setting.print()) {
      throw UsageError("{} is {}, but the model of --init has {}", setting.name, asked->print(), setting.print());
    }
  }
  model = start.config;
  initial = std::move(start.weights);
  fine_tunes = true;
}

void TrainConfig::inherit(const std::map<std::string, std::string>& training, const Settings& given) {
  Settings inherited;
  loss.declare(inherited);
  mixing.declare(inherited);
  for (const Setting& setting : inherited.all()) {
    const bool is_for_its_sources = setting.name == "speech-weights" || setting.name == "noise-weights";
    if (training.contains(setting.name) && !is_for_its_sources && !given.find(setting.name)->was_given())
      setting.parse(training.at(setting.name));
  }
}

void TrainConfig::resolve(const Settings& given, const Device& device, Reporter& reporter) {
  model.resolve();
  pretraining.validate(model);
  if (mixes && (pretraining.epochs > 0 || !model.dense.shape(model.framing().bins()).parts.empty())) {
    throw UsageError("pre-training and extra outputs need fixed pairs; make some with quell mix");
  }
  if (model.network == NetworkKind::band && !given.find("batch")->was_given()) batch = kDefaultClips;
  choose_optimiser(*this, given);
  if (given.find("snr")->was_given() && !given.find("faint-share")->was_given()) mixing.faint_probability = 0;
  if (model.network == NetworkKind::band || mixes) {
    // A GPU's grids count clips in 16 bits, and tensors their rows in 32.
    const int clips = clip_shape().clips;
    const int frames = clip_shape().frames;
    if (int64_t{clips} * MixPlan::kTracks > UINT16_MAX ||
        int64_t{clips} * (frames + 1) * BandLayout::kMostBands > INT32_MAX) {
      throw UsageError("{} clips of {} frames are too many for a step; lower batch or clip-seconds", clips, frames);
    }
  }
  if (steps && epochs) {
    // A flag wins over a file's other way to give the length, too.
    const auto order = given.find("steps")->origin <=> given.find("epochs")->origin;
    if (order == 0) throw UsageError("give either steps or epochs, not both");
    (order > 0 ? epochs : steps).reset();
  }
  if (!steps && !epochs) epochs = kDefaultEpochs;

  precision = choose_precision(device, precision, reporter);
}

OptimiserOptions TrainConfig::optimiser_for(int64_t steps_per_epoch) const {
  OptimiserOptions options = optimiser;
  options.schedule.steps_per_epoch = steps_per_epoch;
  options.schedule.total_steps = steps ? *steps : epochs.value() * steps_per_epoch;
  return options;
}

ClipShape TrainConfig::clip_shape(const Ranks& ranks) const {
  const int frames = clip.hops(model.framing());
  const bool is_band = model.network == NetworkKind::band;
  return {(is_band ? batch : divide_up(batch, std::min(mixing.frames_per_clip, frames))) / ranks.count(), frames};
}

PoolRequest TrainConfig::pool_request(size_t unit_bytes) const {
  return {.capacity = pool.capacity(unit_bytes),
          .unit_bytes = static_cast<int64_t>(unit_bytes),
          .batch = batch,
          .passes = pool.passes,
          .planned_steps = pool.planned_steps,
          .seed = static_cast<uint64_t>(seed)};
}

void TrainConfig::require_equal_shares(int ranks) const {
  if (batch % ranks != 0) throw UsageError("a batch of {} cannot be shared equally by {} ranks", batch, ranks);
  if (mixes && clip_shape().clips % ranks != 0) {
    throw UsageError("a step's {} cannot be shared equally by {} ranks; change batch or frames-per-clip",
                     counted(clip_shape().clips, "clip"), ranks);
  }
}

}  // namespace quell
