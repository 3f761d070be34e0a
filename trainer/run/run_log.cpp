#include "trainer/run/run_log.h"

#include <fcntl.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {
namespace {

/// Where the last whole line of a step up to `step` ends.
size_t length_up_to(std::string_view log, int64_t step) {
  size_t length = 0;
  for (size_t start = 0, end = 0; (end = log.find('\n', start)) != std::string_view::npos; start = end + 1) {
    const auto entry = nlohmann::json::parse(log.substr(start, end - start), nullptr, /*allow_exceptions=*/false);
    if (entry.contains("step") && entry["step"].is_number() && entry["step"] <= step) length = end + 1;
  }
  return length;
}

}  // namespace

RunLog::RunLog(std::filesystem::path path, int64_t step)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (!file_) fail();
  const std::string lines = read_file(path_);
  if (const size_t length = length_up_to(lines, step); length < lines.size()) resize_file(path_, length);
}

void RunLog::append(const LogEntry& entry) {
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
  const std::string text = line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  for (std::string_view left = text; !left.empty();) {
    const ssize_t written = write(file_.number(), left.data(), left.size());
    if (written < 0) fail();
    left.remove_prefix(written);
  }
}

void RunLog::sync() {
  if (fsync(file_.number()) != 0) fail();
}

void RunLog::fail() const { throw FileError(path_, "cannot be written: {}", last_system_error()); }

}  // namespace quell
