#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/printable.h"
#include "base/version.h"
#include "cli/commands.h"
#include "enhance/built_in_model.h"
#include "nnet/file/json_text.h"
#include "nnet/graph/graph.h"
#include "trainer/devices.h"

namespace quell {
namespace {

using Description = nlohmann::ordered_json;

Description describe_model(const ModelFile& file) {
  const ModelConfig& config = file.model.config;
  const nlohmann::json configuration = parse_json(file.configuration);
  const Graph graph = config.graph();
  const std::optional<int> delay = config.delay();
  return {{"format_version", file.format_version},
          {"parameters", graph.parameter_count()},
          {"multiply_adds_per_s", graph.multiply_adds() * config.rate / config.hop.value()},
          {"delay_ms", delay ? Description(1000.0 * *delay / config.rate) : Description("none: it looks ahead")},
          {"model", configuration.at("model")},
          {"training", configuration.value("training", nlohmann::json::object())}};
}

Description describe_machine() {
  Description machine = {{"version", version()}};
  const auto add = [&](const Device& device) { machine["devices"][device.name()] = device.description(); };
  add(*open_cpu());
  try {
    const DeviceModule& cuda = cuda_module();
    for (int index = 0; index < cuda.count(); ++index) add(*cuda.open(index));
  } catch (const Error& error) {
    machine["no_gpu"] = error.what();
  }
  machine["built_in_model"] = describe_model(built_in_model());
  return machine;
}

void print_lines(const Description& description, int indent = 0) {
  constexpr int kNameWidth = 20;
  for (const auto& [name, value] : description.items()) {
    if (value.is_object()) {
      fmt::print("{:{}}{}\n", "", indent, printable(name));
      print_lines(value, indent + 2);
    } else {
      fmt::print("{:{}}{:{}} {}\n", "", indent, printable(name), std::max(kNameWidth - indent, 1),
                 printable(setting_text(value)));
    }
  }
}

class InfoCommand : public Command {
 public:
  void declare(Settings& settings) override {
    settings.add("model", model_, "MODEL", "a model file, or studio, live or tiny; without one, this machine and live")
        .positional();
    settings.add("json", json_, "print one JSON object");
  }

  ExitStatus run(const Context& /*context*/) override {
    const Description description = model_.empty() ? describe_machine() : describe_model(open_model(model_));
    if (json_) {
      fmt::print("{}\n", description.dump(-1, ' ', false, Description::error_handler_t::replace));
    } else {
      print_lines(description);
    }
    return ExitStatus::success;
  }

 private:
  std::filesystem::path model_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace quell
