#pragma once

#include <filesystem>
#include <fstream>

#include "trainer/train_config.h"
#include "trainer/training_loop.h"

namespace quell {

/// The folder that `quell train` writes. It is made only when there is something to put in it.
class RunFolder final : public RunOutput {
 public:
  /// Throws if the folder holds a model already.
  RunFolder(std::filesystem::path folder, TrainConfig config);

  std::filesystem::path model_path() const { return folder_ / "model.safetensors"; }
  std::filesystem::path log_path() const { return folder_ / "log.jsonl"; }

  void log(const LogEntry& entry) override;
  void keep(Weights weights) override;

 private:
  std::filesystem::path folder_;
  TrainConfig config_;
  std::ofstream log_;
};

}  // namespace quell
