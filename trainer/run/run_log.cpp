#include "trainer/run/run_log.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

namespace quell {
namespace {

/// Where the last whole line of a step up to `step` ends.
size_t length_up_to(std::string_view log, int64_t step) {
  size_t length = 0;
  for (size_t start = 0, end = 0; (end = log.find('\n', start)) != std::string_view::npos; start = end + 1) {
    const auto entry = nlohmann::json::parse(log.substr(start, end - start), nullptr, /*allow_exceptions=*/false);
    if (entry.contains("step") && entry["step"].is_number() && entry["step"].get<double>() <= static_cast<double>(step))
      length = end + 1;
  }
  return length;
}

}  // namespace

RunLog::RunLog(std::filesystem::path path, int64_t step)
    : file_(std::move(path), [step](std::string_view lines) { return length_up_to(lines, step); }) {}

void RunLog::append(const LogEntry& entry, const SpeechScores& scores) {
  nlohmann::ordered_json line = {{"step", entry.step}, {"epoch", entry.epoch}};
  if (entry.step > 0) {
    line["loss"] = entry.loss;
    line["learning_rate"] = entry.learning_rate;
    line["frames_per_s"] = std::llround(entry.frames_per_second);
  }
  line["seconds"] = entry.seconds;
  if (entry.validation) {
    line["valid_loss"] = entry.validation->loss;
    if (scores.stoi) line["valid_stoi"] = *scores.stoi;
    if (scores.si_sdr) line["valid_si_sdr"] = *scores.si_sdr;
    line["worst_file"] = entry.validation->worst_file;
    line["worst_file_loss"] = entry.validation->worst_file_loss;
  }
  file_.append(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace quell
