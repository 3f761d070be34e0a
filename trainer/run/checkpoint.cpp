#include "trainer/run/checkpoint.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "nnet/file/json_text.h"
#include "nnet/file/migration.h"
#include "nnet/file/tensor_file.h"

namespace quell {
namespace {

constexpr TensorFormat kFormat{"quell-checkpoint", kCheckpointFormatVersion, "run", kMaxCheckpointMib};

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
                        {"planned_steps", checkpoint.planned_steps},
                        {"step", checkpoint.state.steps_done},
                        {"unlogged_loss", checkpoint.state.loss.total},
                        {"unlogged_steps", checkpoint.state.loss.steps},
                        {"seconds", checkpoint.record.seconds}};
  if (checkpoint.record.best_loss) run["best_valid_loss"] = *checkpoint.record.best_loss;
  if (checkpoint.record.best_step) run["best_step"] = *checkpoint.record.best_step;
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
    if (run.contains("best_step")) checkpoint.record.best_step = to_count(run["best_step"]);
    if (run.contains("planned_steps")) checkpoint.planned_steps = to_count(run["planned_steps"]);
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

void migrate(RunIdentity& identity) {
  migrate_model_settings(identity);
  migrate_training_settings(identity);
  // Its checksum covers the arrays' names.
  if (identity["network"] == "band" && !identity["init"].empty()) identity.erase("init");
}

}  // namespace

void migrate_training_settings(RunIdentity& settings) {
  settings.insert({{"hold-out", "false"}, {"check-pairs", "false"}});
  if (settings["network"] == "band") {
    settings.insert(
        {{"resynthesise", "false"}, {"short-frame-weight", "0"}, {"compression-floor", "0"}, {"root-loss", "false"}});
  }
  if (!settings.contains("snr")) return;
  settings.insert({{"source-balance", "1"}, {"synthetic-rooms", "0"}, {"dereverberate", "false"}});
  for (const char* name : {"faint", "hum", "wind", "whisper", "thin-voice", "high-pass", "matched-band", "wide-band",
                           "muted-start", "pause", "codec", "clipping", "dc"}) {
    settings.emplace(fmt::format("{}-share", name), "0");
  }
}

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  Weights tensors;
  for (const auto& [prefix, group] : array_groups(checkpoint)) {
    for (const auto& [name, array] : group->arrays()) tensors.set(prefix + name, array);
  }
  return encode_tensor_file(kFormat, describe_run(checkpoint), tensors);
}

Checkpoint decode_checkpoint(std::string_view bytes) {
  auto [version, run, tensors] = decode_tensor_file(kFormat, bytes);
  Checkpoint checkpoint = parse_run(run);
  if (version == 1) {
    migrate(checkpoint.identity);
    tensors = migrate_arrays(tensors);
  }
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

void take_settings_from(const Checkpoint& run, Settings& settings) {
  RunIdentity stored = run.identity;
  // Files stand in it only as checksums.
  for (const char* name : {"init", "noisy", "clean", "speech", "noise", "rooms", "valid-noisy", "valid-clean"})
    stored.erase(name);
  if (!settings.find("epochs")->was_given()) stored["steps"] = std::to_string(run.total_steps);
  for (const auto& [name, value] : stored) {
    Setting* const setting = settings.find(name);
    if (setting == nullptr || setting->was_given() || value.empty()) continue;
    setting->parse(value);
    setting->origin = Setting::Origin::file;
  }
}

}  // namespace quell
