#include "trainer/run_folder.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/read_file.h"
#include "enhance/model_file.h"
#include "features/io/output_file.h"

namespace quell {

RunFolder::RunFolder(std::filesystem::path folder, TrainConfig config)
    : folder_(std::move(folder)), config_(std::move(config)) {
  if (std::filesystem::exists(folder_) && !std::filesystem::is_directory(folder_)) {
    throw FileError(folder_, "is not a folder");
  }
  if (std::filesystem::exists(model_path())) throw FileError(folder_, "holds a model already; choose another --out");
}

void RunFolder::log(const LogEntry& entry) {
  nlohmann::ordered_json line = {{"step", entry.step},
                                 {"epoch", entry.epoch},
                                 {"loss", entry.loss},
                                 {"learning_rate", entry.learning_rate},
                                 {"frames_per_s", std::llround(entry.frames_per_second)},
                                 {"seconds", entry.seconds}};
  if (entry.validation) {
    line["valid_loss"] = entry.validation->loss;
    line["worst_file"] = entry.validation->worst_file;
    line["worst_file_loss"] = entry.validation->worst_file_loss;
  }
  // Unlike other outputs it grows in place, a whole line at a time, so that it can be followed.
  if (!log_.is_open()) {
    write_file(log_path(), {});
    log_.open(log_path(), std::ios::app);
  }
  log_ << line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n" << std::flush;
  if (!log_) throw FileError(log_path(), "cannot be written: {}", last_system_error());
}

void RunFolder::keep(Weights weights) {
  Settings training;
  config_.declare_training(training);
  write_file(model_path(), encode_model({config_.model, std::move(weights)}, training));
}

}  // namespace quell
