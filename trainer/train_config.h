#pragma once

#include <optional>

#include "base/reporter.h"
#include "nnet/device.h"
#include "nnet/model.h"
#include "trainer/data/pool_options.h"
#include "trainer/data/shard_plan.h"
#include "trainer/dense/dense_learner.h"
#include "trainer/dense/pretraining_options.h"
#include "trainer/losses/band_loss.h"
#include "trainer/mixing/mixer_options.h"
#include "trainer/optimisers/optimiser.h"
#include "trainer/ranks/team.h"

namespace quell {

/// The settings that decide what a run makes of its data.
struct TrainConfig {
  ModelConfig model{.network = NetworkKind::band};
  std::optional<int64_t> steps;
  std::optional<int64_t> epochs;
  int batch = 512;
  int64_t seed = 0;
  std::optional<Precision> precision;
  DropoutRates dropout;
  OptimiserOptions optimiser;
  LossOptions loss;
  ClipOptions clip;
  MixerOptions mixing;
  bool mixes = false;              ///< Whether the examples are dynamic mixtures.
  std::optional<Weights> initial;  ///< Those of the model to start from, in place of random ones.
  bool fine_tunes = false;         ///< Whether the run began with such a model.
  bool holds_out = true;
  bool checks_pairs = true;
  PretrainingOptions pretraining;
  PoolOptions pool;

  void declare(Settings& settings);
  /// Those settings that have an effect on this run, but not the model's.
  void declare_training(Settings& settings);
  /// The names of those in `given`, which `declare` filled, that are for another network or another kind of data.
  std::vector<std::string> without_effect(const Settings& given);

  /// Whether `given` has a key that only the dense network has.
  bool asks_for_dense(const Settings& given) const;
  /// Takes a model's shape and weights. Throws a UsageError if `given`, which `declare` filled, asks for another shape.
  void start_from(Model start, const Settings& given);
  /// Takes the loss and the mixing from a model's training settings, except for what `given` has.
  void inherit(const std::map<std::string, std::string>& training, const Settings& given);

  /// Fills in the defaults that depend on other settings or on the device, and throws a UsageError if some contradict
  /// each other. `given` is what `declare` filled.
  void resolve(const Settings& given, const Device& device, Reporter& reporter);

  /// The optimiser's options with the length of the run.
  OptimiserOptions optimiser_for(int64_t steps_per_epoch) const;
  /// One rank's clips in a step, with the hops of each.
  ClipShape clip_shape(const Ranks& ranks = lone_rank()) const;
  int clip_samples() const { return clip_shape().frames * model.hop.value(); }
  /// For a corpus of samples or frames that take `unit_bytes` each.
  PoolRequest pool_request(size_t unit_bytes) const;
  /// Throws a UsageError unless the ranks can have equal shares of a step.
  void require_equal_shares(int ranks) const;
};

}  // namespace quell
