#include "trainer/checkpoint.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/read_file.h"
#include "base/text.h"
#include "enhance/checksum.h"
#include "enhance/json_text.h"
#include "enhance/safetensors.h"

namespace quell {
namespace {

constexpr const char* kFormatName = "quell-checkpoint";

/// Each set of arrays, with the start of their names in the file.
auto array_groups(auto& checkpoint) {
  return std::array{std::pair{std::string("last/"), &checkpoint.state.weights},
                    std::pair{std::string("optimiser/"), &checkpoint.state.optimiser},
                    std::pair{std::string("best/"), &checkpoint.best_weights}};
}

std::string describe_run(const Checkpoint& checkpoint) {
  nlohmann::json run = {{"settings", checkpoint.identity},
                        {"steps_per_epoch", checkpoint.steps_per_epoch},
                        {"total_steps", checkpoint.total_steps},
                        {"step", checkpoint.state.steps_done},
                        {"unlogged_loss", checkpoint.state.loss.total},
                        {"unlogged_steps", checkpoint.state.loss.steps},
                        {"seconds", checkpoint.record.seconds}};
  if (checkpoint.record.best_loss) run["best_valid_loss"] = *checkpoint.record.best_loss;
  return run.dump();
}

Checkpoint parse_run(std::string_view text) {
  Checkpoint checkpoint;
  try {
    const nlohmann::json run = parse_json(text);
    run.at("settings").get_to(checkpoint.identity);
    run.at("steps_per_epoch").get_to(checkpoint.steps_per_epoch);
    run.at("total_steps").get_to(checkpoint.total_steps);
    run.at("step").get_to(checkpoint.state.steps_done);
    run.at("unlogged_loss").get_to(checkpoint.state.loss.total);
    run.at("unlogged_steps").get_to(checkpoint.state.loss.steps);
    run.at("seconds").get_to(checkpoint.record.seconds);
    if (run.contains("best_valid_loss")) checkpoint.record.best_loss = run["best_valid_loss"].get<double>();
  } catch (const nlohmann::json::exception&) {
    throw Error("its description of the run is damaged");
  }
  const TrainerState& state = checkpoint.state;
  if (checkpoint.steps_per_epoch < 1 || state.loss.steps < 0 || state.loss.steps > state.steps_done ||
      state.steps_done > checkpoint.total_steps) {
    throw Error("its counts of steps contradict each other");
  }
  return checkpoint;
}

}  // namespace

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  Weights tensors;
  for (const auto& [prefix, group] : array_groups(checkpoint)) {
    for (const auto& [name, array] : group->arrays()) tensors.set(prefix + name, array);
  }
  const std::string run = describe_run(checkpoint);
  return encode_safetensors(tensors, {{"format", kFormatName},
                                      {"format_version", std::to_string(kCheckpointFormatVersion)},
                                      {"run", run},
                                      {"checksum", Checksum().add(run).add(tensors).text()}});
}

Checkpoint decode_checkpoint(std::string_view bytes) {
  auto [tensors, metadata] = decode_safetensors(bytes);
  const auto version = to_number<int>(metadata["format_version"]);
  if (metadata["format"] != kFormatName || !version || *version < 1) throw Error("it is another kind of file");
  if (*version > kCheckpointFormatVersion) {
    throw Error("it has format version {}, and this Quell reads up to {}; use a newer one", *version,
                kCheckpointFormatVersion);
  }
  const std::string& run = metadata["run"];
  if (metadata["checksum"] != Checksum().add(run).add(tensors).text()) {
    throw Error("it is damaged: its checksum is wrong");
  }
  Checkpoint checkpoint = parse_run(run);
  for (const auto& [prefix, group] : array_groups(checkpoint)) {
    for (const auto& [name, array] : tensors.arrays()) {
      if (name.starts_with(prefix)) group->set(name.substr(prefix.size()), array);
    }
  }
  return checkpoint;
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  try {
    return decode_checkpoint(bytes);
  } catch (const Error& error) {
    throw FileError(path, "not a usable checkpoint: {}", error.what());
  }
}

}  // namespace quell
