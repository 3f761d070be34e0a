#pragma once

#include <filesystem>
#include <optional>

#include "io/outputs.h"
#include "trainer/run/checkpoint.h"
#include "trainer/run/run_log.h"
#include "trainer/train_config.h"

namespace quell {

/// The folder that `quell train` writes, locked against other runs. It is made only when there is something to put in
/// it. Its checkpoint is the truth: the model and the log are brought back to that whenever the run goes on.
class RunFolder final : public RunOutput {
 public:
  static constexpr const char* kCheckpointName = "checkpoint.safetensors";

  /// Throws an Error if another run is using the folder or `outputs` forbids a file, and a UsageError if it has a
  /// model but no checkpoint.
  RunFolder(std::filesystem::path folder, TrainConfig config, Outputs& outputs, Reporter& reporter);

  std::filesystem::path model_path() const { return folder_ / "model.safetensors"; }
  std::filesystem::path checkpoint_path() const { return folder_ / kCheckpointName; }

  /// Comes first. Gives the checkpoint to go on from, if there is one. If that is of another run, or of a longer one,
  /// it throws a UsageError that names the settings, and changes nothing.
  std::optional<Checkpoint> open_run(RunIdentity identity);

  void log(const LogEntry& entry) override;
  void keep(Weights weights) override;
  /// Replaces the checkpoint once the new one is whole, and leaves a model that goes with it.
  void save(const Schedule& schedule, TrainerState state, const RunRecord& record);

 private:
  void lock();
  void require_same_run(const Checkpoint& checkpoint) const;
  void write_model(const Weights& weights);

  std::filesystem::path folder_;
  TrainConfig config_;
  Reporter& reporter_;
  Descriptor lock_;
  RunIdentity identity_;
  std::optional<RunLog> log_;  ///< There from the first checkpoint on.
  Weights kept_;
};

}  // namespace quell
