#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "trainer/training_loop.h"

namespace quell {

/// Goes up when a reader of the present format would misread a new file. docs/model-file.md describes the format.
inline constexpr int kCheckpointFormatVersion = 2;

/// What may not change while a run goes on, by the name of its setting. Files stand as a summary of their content.
using RunIdentity = std::map<std::string, std::string>;

/// A run between two steps. Nothing in it depends on the device, its padding, or the number of threads or ranks.
struct Checkpoint {
  RunIdentity identity;
  int64_t steps_per_epoch = 1;
  int64_t total_steps = 1;
  int64_t planned_steps = 0;  ///< As in PoolOptions.
  TrainerState state;
  RunRecord record;
  Weights best_weights;  ///< Those that had the record's best loss; empty if it has none.

  /// The best weights by validation loss, or else the last.
  const Weights& model_weights() const { return record.best_loss ? best_weights : state.weights; }
};

/// States the training settings, by name, that format 1 took for granted.
void migrate_training_settings(RunIdentity& settings);

std::string encode_checkpoint(const Checkpoint& checkpoint);

/// Throws an Error that says why the bytes are not a usable checkpoint.
Checkpoint decode_checkpoint(std::string_view bytes);
/// The same from a file, with a FileError.
Checkpoint load_checkpoint(const std::filesystem::path& path);

/// Gives each of `settings` that was not given the value that it has in the run, so that new defaults stop no old run.
void take_settings_from(const Checkpoint& run, Settings& settings);

}  // namespace quell
