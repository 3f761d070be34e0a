#include "nnet/graph/forward_pass.h"

#include "base/error.h"

namespace quell {

ForwardPass::ForwardPass(Backend& backend, const Graph& graph, std::span<const TensorView> parameters, int clips,
                         int most_frames, const PassOptions& options)
    : backend_(backend),
      graph_(graph),
      options_(options),
      largest_{clips, most_frames, graph.bands()},
      looks_ahead_(graph.first_to_look_ahead() != nullptr),
      parameters_(parameters.begin(), parameters.end()),
      insides_(backend, largest_.rows(), options.precision),
      outputs_{ScratchPool(backend, largest_.rows(), options.precision),
               ScratchPool(backend, largest_.rows(), options.precision)} {
  stages_.reserve(graph.layers().size());
  for (std::span<const TensorView> left = parameters_; const Layer& layer : graph.layers()) {
    Stage& stage = stages_.emplace_back(Stage{layer, left.first(layer.parameters().size())});
    left = left.subspan(stage.parameters.size());
    if (options.fuses) {
      stage.fusion = backend.fuse({layer, stage.parameters, largest_, options.precision, options.is_training});
    }
    if (!options.is_training) add_states(stage);
  }
  place_values();
}

void ForwardPass::add_states(Stage& stage) {
  for (const Node& node : stage.layer.nodes()) {
    if (node.state_frames() == 0) continue;
    const ClipShape kept{largest_.clips, node.state_frames(), largest_.bands};
    const int cols = stage.layer.values()[node.output].cols;
    stage.states.push_back({states_.emplace_back(backend_, kept.rows(), cols, options_.precision), kept.frames});
  }
}

void ForwardPass::place_values() {
  const auto for_each_inner = [](const Stage& stage, const auto& visit) {
    for (int value = 0; !stage.fusion.kernel && value < std::ssize(stage.layer.values()); ++value) {
      if (stage.layer.is_inner(value)) visit(value, stage.layer.values()[value].cols);
    }
  };
  int64_t inner_cols = 0;
  for (const Stage& stage : stages_)
    for_each_inner(stage, [&](int, int cols) { inner_cols += Tensor::stride_for(cols); });
  shares_insides_ =
      !options_.is_training || inner_cols * largest_.rows() * size_of(options_.precision) > options_.kept_bytes;

  const auto keep = [&](int cols) {
    return kept_.emplace_back(backend_, largest_.rows(), cols, options_.precision).view();
  };
  for (size_t index = 0; index < stages_.size(); ++index) {
    Stage& stage = stages_[index];
    const Layer& layer = stage.layer;
    stage.values.resize(layer.values().size());
    if (index > 0) stage.values[0] = stages_[index - 1].values[stages_[index - 1].layer.output()];
    // Dropout cannot be found again: the step has been counted by then.
    const bool shares = shares_insides_ && !(options_.is_training && layer.has_dropout());
    insides_.release();
    for_each_inner(stage,
                   [&](int value, int cols) { stage.values[value] = shares ? insides_.take(cols) : keep(cols); });
    for (size_t value = 0; value < stage.values.size(); ++value) {
      const ValueSpec& spec = layer.values()[value];
      if (spec.is_part()) stage.values[value] = stage.values[spec.whole].columns(spec.first_col, spec.cols);
    }
    if (index + 1 == stages_.size()) break;
    const int cols = layer.values()[layer.output()].cols;
    outputs_[index % 2].release();
    stage.values[layer.output()] = options_.is_training ? keep(cols) : outputs_[index % 2].take(cols);
  }
}

void ForwardPass::run(TensorView input, TensorView output, const DropoutSeed& dropout, const Turn& turn) {
  shape_ = {largest_.clips, std::min(input.rows / (largest_.clips * largest_.bands), largest_.frames), largest_.bands};
  require_shape(input, shape_.rows(), graph_.input_cols(), "a network's input");
  require_shape(output, shape_.rows(), graph_.output_cols(), "a network's output");
  dropout_ = dropout;
  stages_.front().values.front() = input;
  stages_.back().values[stages_.back().layer.output()] = output;
  for (int clip = 0; looks_ahead_ && clip < shape_.clips; ++clip) forget(clip);

  if (turn.turns != nullptr) frames_before_ = turn.first;
  for (size_t index = 0; index < stages_.size(); ++index) {
    Stage& stage = stages_[index];
    for (StreamState& state : stage.states) state.frames_before = frames_before_;
    // A layer that remembers nothing takes frames in any order.
    (stage.states.empty() ? Turn() : turn).take(index, [&] {
      stage.fusion.kernel ? stage.fusion.kernel->forward(call_of(stage)) : run_nodes(stage, stage.layer.nodes().size());
    });
  }
  frames_before_ += shape_.frames;
}

void ForwardPass::follow(const ForwardPass& leader) {
  states_.clear();
  for (size_t index = 0; index < stages_.size(); ++index) stages_[index].states = leader.stages_[index].states;
}

void ForwardPass::forget(int clip) {
  for (const Tensor& rings : states_) {
    const int rows = rings.view().rows / largest_.clips;
    rings.clear(backend_, clip * rows, rows);
  }
}

OpCall ForwardPass::call_of(const Stage& stage, const Node& node) const {
  OpCall call{.shape = shape_, .output = stage.values[node.output].first_rows(shape_.rows()), .dropout = dropout_};
  for (size_t i = 0; i < node.inputs.size(); ++i)
    call.inputs[i] = stage.values[node.inputs[i]].first_rows(shape_.rows());
  std::ranges::copy(stage.parameters.subspan(node.first_parameter, node.parameter_count), call.parameters);
  return call;
}

LayerCall ForwardPass::call_of(const Stage& stage) const {
  return {shape_, stage.values.front().first_rows(shape_.rows()),
          stage.values[stage.layer.output()].first_rows(shape_.rows()), stage.parameters, stage.states};
}

void ForwardPass::restore(const Stage& stage) const {
  if (shares_insides_ && !stage.layer.has_dropout()) run_nodes(stage, stage.layer.nodes().size() - 1);
}

void ForwardPass::run_nodes(const Stage& stage, size_t count) const {
  auto state = stage.states.begin();
  for (const Node& node : std::span(stage.layer.nodes()).first(count)) {
    OpCall call = call_of(stage, node);
    if (state != stage.states.end() && node.state_frames() > 0) call.state = *state++;
    backend_.forward(node.operation, call);
  }
}

}  // namespace quell
