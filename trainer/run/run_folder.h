#pragma once

#include <filesystem>
#include <optional>

#include "io/outputs.h"
#include "trainer/run/checkpoint.h"
#include "trainer/run/run_monitor.h"
#include "trainer/train_config.h"

namespace quell {

/// The folder that `quell train` writes, locked against other runs. It is made only when there is something to put in
/// it. Its checkpoint is the truth: the model and the log are brought back to that whenever the run goes on.
class RunFolder final : public RunOutput {
 public:
  static constexpr const char* kCheckpointName = "checkpoint.safetensors";

  /// Throws an Error if another run is using the folder or `outputs` forbids a file, and a UsageError if it has a
  /// model but no checkpoint. `config` must outlive this.
  RunFolder(std::filesystem::path folder, const TrainConfig& config, Outputs& outputs, Reporter& reporter);

  std::filesystem::path model_path() const { return folder_ / "model.safetensors"; }
  std::filesystem::path checkpoint_path() const { return folder_ / kCheckpointName; }

  /// Comes first. Gives the checkpoint to go on from, if there is one. If that is of another run, or of a longer one,
  /// it throws a UsageError that names the settings, and changes nothing.
  std::optional<Checkpoint> open_run(RunIdentity identity);
  /// Comes before any step.
  void monitor(RunMonitor::Setup setup);

  void log(const LogEntry& entry) override;
  void keep(Weights weights) override;
  /// Replaces the checkpoint once the new one is whole, and leaves a model that goes with it.
  void save(const Schedule& schedule, TrainerState state, const RunRecord& record);
  /// Brings the report up to date, after a stop.
  void report() { monitor_.value().report(kept_); }

 private:
  void lock();
  void require_same_run(const Checkpoint& checkpoint) const;
  void write_model(const Weights& weights);

  std::filesystem::path folder_;
  const TrainConfig& config_;
  Reporter& reporter_;
  Descriptor lock_;
  RunIdentity identity_;
  std::optional<int64_t> logged_step_;  ///< Up to which an earlier call's log holds.
  RunMonitor::Setup monitor_setup_;
  std::optional<RunMonitor> monitor_;  ///< There from the first checkpoint on.
  std::shared_ptr<const Weights> kept_;
};

}  // namespace quell
