#include "trainer/run/checkpoint.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "enhance/json_text.h"
#include "enhance/sealed_file.h"

namespace quell {
namespace {

constexpr SealedFormat kFormat{"quell-checkpoint", kCheckpointFormatVersion, "run", kMaxCheckpointMib};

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
    checkpoint.steps_per_epoch = to_count(run.at("steps_per_epoch"));
    checkpoint.total_steps = to_count(run.at("total_steps"));
    checkpoint.state.steps_done = to_count(run.at("step"));
    run.at("unlogged_loss").get_to(checkpoint.state.loss.total);
    checkpoint.state.loss.steps = to_count(run.at("unlogged_steps"));
    run.at("seconds").get_to(checkpoint.record.seconds);
    if (run.contains("best_valid_loss")) checkpoint.record.best_loss = run["best_valid_loss"].get<double>();
  } catch (const nlohmann::json::exception&) {
    throw Error("its description of the run is damaged");
  }
  const TrainerState& state = checkpoint.state;
  if (checkpoint.steps_per_epoch < 1 || state.loss.steps > state.steps_done ||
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
  return encode_sealed(kFormat, describe_run(checkpoint), tensors);
}

Checkpoint decode_checkpoint(std::string_view bytes) {
  const auto [version, run, tensors] = decode_sealed(kFormat, bytes);
  Checkpoint checkpoint = parse_run(run);
  for (const auto& [prefix, group] : array_groups(checkpoint)) {
    for (const auto& [name, array] : tensors.arrays()) {
      if (name.starts_with(prefix)) group->set(name.substr(prefix.size()), array);
    }
  }
  return checkpoint;
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, kFormat.max_mib);
  try {
    return decode_checkpoint(bytes);
  } catch (const Error& error) {
    throw FileError(path, "not a usable checkpoint: {}", error.what());
  }
}

}  // namespace quell
