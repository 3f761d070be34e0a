#include "enhance/bindings/python/model_file.h"

#include <pybind11/stl.h>

#include <cstring>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "enhance/band_pieces.h"
#include "enhance/built_in_model.h"
#include "enhance/silence.h"
#include "nnet/dense/dense_coding.h"

namespace quell {
namespace {

namespace py = pybind11;
using namespace py::literals;

/// Python's exception for a model that is not usable.
auto checked(const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw py::value_error(error.what());
  }
}

const char* name_of(Activation activation) {
  if (activation == Activation::linear) return "linear";
  return activation == Activation::relu ? "relu" : "sigmoid";
}

// Each operation, as the name of a function in quell/torch/operations.py and its keyword arguments.
using Call = std::pair<const char*, py::dict>;

Call call_of(const Activate& kind) { return {"activate", py::dict("activation"_a = name_of(kind.activation))}; }
Call call_of(const Add& /*kind*/) { return {"add", {}}; }
Call call_of(const BandBias& /*kind*/) { return {"add", {}}; }
Call call_of(const Convolution& kind) {
  return {"convolve", py::dict("dilation"_a = kind.dilation, "taps_ahead"_a = kind.taps_ahead)};
}
Call call_of(const Drop& /*kind*/) { return {"activate", py::dict("activation"_a = "linear")}; }
Call call_of(const Linear& kind) {
  return kind.has_residual ? Call{"residual", {}} : Call{"linear", py::dict("activation"_a = name_of(kind.activation))};
}
Call call_of(const MixBands& kind) { return {"mix_bands", py::dict("offset"_a = kind.offset)}; }
Call call_of(const Multiply& kind) { return {kind.is_gate ? "gate" : "multiply", {}}; }
Call call_of(const RmsNorm& /*kind*/) { return {"rms_norm", py::dict("epsilon"_a = RmsNorm::kEpsilon)}; }
Call call_of(const Scan& kind) { return {"scan", py::dict("backward"_a = kind.looks_ahead())}; }
Call call_of(const Silu& /*kind*/) { return {"silu", {}}; }
// So that a new operation builds before it has a function there.
[[maybe_unused]] Call call_of(const OperationBase& /*kind*/) {
  throw py::value_error("the model has an operation that quell.torch lacks");
}

double dropout_of(const Operation& operation) {
  const auto probability = [](const Dropout& dropout) { return dropout.threshold / 65536.0; };
  if (const auto* drop = operation.as<Drop>()) return probability(drop->dropout);
  return operation.as<Linear>() == nullptr ? 0 : probability(operation.as<Linear>()->dropout);
}

py::list nodes_of(const Layer& layer) {
  py::list nodes;
  for (const Node& node : layer.nodes()) {
    py::list inputs, parameters;
    for (const int id : node.inputs) {
      const ValueSpec& value = layer.values()[id];
      inputs.append(py::make_tuple(value.is_part() ? value.whole : id, value.first_col, value.cols));
    }
    for (int i = 0; i < node.parameter_count; ++i) parameters.append(layer.parameters()[node.first_parameter + i].name);
    const auto [function, arguments] = node.operation.visit([](const auto& kind) { return call_of(kind); });
    nodes.append(py::dict("function"_a = function, "arguments"_a = arguments, "inputs"_a = inputs,
                          "parameters"_a = parameters, "dropout"_a = dropout_of(node.operation),
                          "output"_a = node.output));
  }
  return nodes;
}

py::dict describe_bands(const ModelConfig& config) {
  const BandLayout layout = config.band.layout(config.framing());
  const LevelRule rule = config.band.level_rule(config.framing());
  py::list first_bins, first_seen;
  std::vector<int> mask_of_bin(layout.bins());
  for (int point = 0; point <= layout.points(); ++point) first_bins.append(layout.first_bin(point));
  for (int band = 0; band < layout.bands(); ++band) {
    first_seen.append(layout.first_seen(band));
    for (int mask = 0; mask < layout.masks(); ++mask) {
      if (const int point = layout.point_masked(band, mask); point >= 0)
        std::fill(&mask_of_bin[layout.first_bin(point)], mask_of_bin.data() + layout.end_bin(point),
                  band * layout.masks() + mask);
    }
  }
  const bool looks_ahead = config.graph().first_to_look_ahead() != nullptr;
  const Pieces pieces(config.framing());
  return py::dict("first_bins"_a = first_bins, "fine_points"_a = layout.fine_points(),
                  "fine_points_seen"_a = layout.fine_points_seen(), "first_seen"_a = first_seen,
                  "points_seen"_a = kPointsSeen, "mask_of_bin"_a = mask_of_bin,
                  "first_high_bin"_a = cpu::first_high_bin(layout), "level_decay"_a = rule.level_decay,
                  "trend_decay"_a = rule.trend_decay, "is_robust"_a = rule.is_robust, "longest_pause"_a = kLongestPause,
                  "piece_frames"_a = looks_ahead ? pieces.frames : 0, "piece_margin"_a = pieces.margin);
}

py::dict describe_dense(const Model& model) {
  const DenseConfig& config = model.config.dense;
  const WindowLayout layout = config.layout(model.config.framing().bins());
  const DenseCoding coding = DenseCoding::load_for_enhancing(model.weights, config, layout.bins);
  return py::dict("past"_a = layout.past, "future"_a = layout.future, "noise_frames"_a = config.noise_frames,
                  "gives_spectrum"_a = config.target == DenseTarget::spectrum, "equalisation"_a = coding.equalisation,
                  "needs_sigmoid"_a = coding.needs_sigmoid, "post_processes"_a = coding.post_processes);
}

py::dict describe(const ModelFile& file, std::optional<int> asked_rate) {
  const ModelConfig& config = file.model.config;
  const bool is_band = config.network == NetworkKind::band;
  const int rate = asked_rate.value_or(config.rate);
  if (rate < kMinAudioRate || rate > kMaxAudioRate || (!is_band && rate != config.rate))
    throw py::value_error(
        fmt::format("this model does not take audio at {} Hz; its own rate is {}", rate, config.rate));
  const Framing framing = config.framing().at_rate(rate);
  const Graph graph = config.graph();
  py::list layers;
  for (const Layer& layer : graph.layers()) layers.append(nodes_of(layer));
  py::dict arrays;
  for (const auto& [name, array] : file.model.weights.arrays())
    arrays[name.c_str()] = py::make_tuple(array.shape, py::bytes(array.bytes()));
  return py::dict("rate"_a = rate, "hop"_a = framing.hop, "analysis_window"_a = framing.analysis_window(),
                  "synthesis_window"_a = framing.synthesis_window(), "layers"_a = layers, "arrays"_a = arrays,
                  "network"_a = is_band ? "band" : "dense",
                  "coding"_a = is_band ? describe_bands(config) : describe_dense(file.model));
}

/// With the training settings of `file`, so that `quell train --init` can still inherit them.
py::bytes encode_with(const ModelFile& file, const Model& model) {
  Settings training;
  for (const auto& [name, text] : file.training) {
    const bool is_bare = to_number<double>(text) || text == "true" || text == "false";
    const bool is_list = !is_bare && to_number<double>(split(text, ',')[0]);
    using Kind = Setting::Kind;
    Setting& setting = training.add(Setting{name});
    setting.kind = is_list ? Kind::numbers : is_bare ? Kind::number : Kind::text;
    setting.print = [value = text] { return value; };
  }
  return checked([&] { return encode_model(model, training); });
}

py::bytes encode(const ModelFile& file, const std::map<std::string, std::string>& bytes_by_name) {
  Model model{file.model.config};
  for (auto [name, array] : file.model.weights.arrays()) {
    const auto found = bytes_by_name.find(name);
    if (found == bytes_by_name.end() || found->second.size() != array.bytes().size())
      throw py::value_error(fmt::format("the tensor {} is missing, or has changed its size", name));
    std::memcpy(array.values.data(), found->second.data(), found->second.size());
    model.weights.set(name, std::move(array));
  }
  return encode_with(file, model);
}

}  // namespace

void define_model_file(py::module_& module) {
  py::class_<ModelFile>(module, "ModelFile")
      .def(py::init([](const std::string& path) { return checked([&] { return open_model(path); }); }))
      // So that a module can be copied, and saved whole.
      .def(py::pickle(
          [](const ModelFile& file) { return encode_with(file, file.model); },
          [](const py::bytes& bytes) { return checked([&] { return decode_model(std::string_view(bytes)); }); }))
      .def("describe", describe)
      .def("encode", encode);
}

}  // namespace quell
