#include "trainer/backward_pass.h"

#include <algorithm>

namespace quell {

namespace {

SavedOutput saved_by(const Node& product, const OpCall& call) {
  const Linear& linear = *product.operation.as<Linear>();
  return {call.output, linear.activation, linear.dropout.seeded(call.dropout)};
}

}  // namespace

BackwardPass::BackwardPass(TrainingBackend& backend, const ForwardPass& forward, const ParameterSet& parameters)
    : backend_(backend),
      forward_(forward),
      parameters_(parameters),
      insides_(backend, forward.largest().rows(), forward.precision()) {
  steps_.reserve(forward.stages().size());
  for (int first = 0; const ForwardPass::Stage& stage : forward.stages()) {
    Step& step = steps_.emplace_back(Step{stage, first});
    while (step.gradients.size() < stage.parameters.size()) step.gradients.push_back(parameters[first++].gradient());
    place_gradients(steps_.size() - 1);
  }
}

// A layer's input has a gradient of its own, so that work aside can go on reading it. The insides are shared.
void BackwardPass::place_gradients(size_t index) {
  Step& step = steps_[index];
  const Layer& layer = step.stage.layer;
  const int rows = forward_.largest().rows();
  step.flows.resize(layer.values().size());
  const bool only_multiplies_input = layer.values()[0].uses == 1 && layer.nodes()[0].operation.as<Linear>() != nullptr;
  if (index > 0 || step.stage.fusion.kernel || !only_multiplies_input) {
    step.flows[0].own = tensors_.emplace_back(backend_, rows, layer.values()[0].cols, forward_.precision());
  }
  if (step.stage.fusion.kernel) return;

  insides_.release();
  for (int value = 0; value < std::ssize(step.flows); ++value) {
    const ValueSpec& spec = layer.values()[value];
    if (layer.is_inner(value)) step.flows[value].own = insides_.take(spec.cols);
    if (spec.is_part()) step.flows[value].own = step.flows[spec.whole].own.columns(spec.first_col, spec.cols);
  }
  for (const Node& node : layer.nodes()) {
    if (node.operation.as<Linear>() == nullptr) continue;
    const ValueSpec& spec = layer.values()[node.inputs[0]];
    Flow& flow = step.flows[node.inputs[0]];
    if (spec.uses > 1 || spec.is_part()) flow.spare = insides_.take(spec.cols);
    if (merged_producer(index, node.inputs[0]).node != nullptr) {
      flow.strip_sums = tensors_.emplace_back(backend_, divide_up(rows, TrainingBackend::kStripRows), spec.cols);
    }
  }
}

// Where one product feeds another and nothing else, the gradient passes the first's activation in the second's kernel.
BackwardPass::Producer BackwardPass::merged_producer(size_t index, int value) const {
  if (steps_[index].stage.layer.values()[value].uses > 1 || (index == 0 && value == 0)) return {};
  const Step& step = steps_[value == 0 ? index - 1 : index];
  const Layer& layer = step.stage.layer;
  const auto node = std::ranges::find(layer.nodes(), value == 0 ? layer.output() : value, &Node::output);
  if (step.stage.fusion.kernel || node == layer.nodes().end() || node->operation.as<Linear>() == nullptr) return {};
  return {&step, &*node};
}

void BackwardPass::run(TensorView output, GradientSink& sink, TensorView input) {
  Flow from_above{output, output, output};
  for (size_t index = steps_.size(); index-- > 0;) {
    Step& step = steps_[index];
    for (Flow& flow : step.flows) flow.held = flow.bias_terms = {};
    step.flows[step.stage.layer.output()] = from_above;
    const TensorView own = step.flows[0].own;
    if (index == 0 && input.data != nullptr) step.flows[0].own = input;
    run_layer(index, sink);
    from_above = step.flows[0];
    step.flows[0].own = own;
  }
}

void BackwardPass::run_layer(size_t index, GradientSink& sink) {
  Step& step = steps_[index];
  const Layer& layer = step.stage.layer;
  if (step.stage.fusion.kernel) {
    step.stage.fusion.kernel->backward(forward_.call_of(step.stage),
                                       {step.flows[layer.output()].own, step.flows[0].own, step.gradients});
    step.flows[0].held = step.flows[0].own;
    for (int i = 0; i < std::ssize(step.gradients); ++i) sink.take(parameters_[step.first_parameter + i]);
    return;
  }
  if (layer.nodes().size() > 1) {
    backend_.join();  // Work aside may still read the inside of the layer above.
    forward_.restore(step.stage);
  }
  for (auto node = layer.nodes().rbegin(); node != layer.nodes().rend(); ++node) {
    Flow& result = step.flows[node->output];
    for (size_t value = 0; value < step.flows.size(); ++value) {
      if (layer.values()[value].whole != node->output) continue;
      bring_home(step.flows[value]);
      result.held = result.own;
    }
    if (node->operation.as<Linear>() != nullptr) {
      run_product(index, *node, sink);
    } else {
      run_operation(step, *node, sink);
    }
  }
  bring_home(step.flows[0]);
}

void BackwardPass::run_product(size_t index, const Node& node, GradientSink& sink) {
  Step& step = steps_[index];
  const OpCall call = forward_.call_of(step.stage, node);
  Flow& result = step.flows[node.output];
  if (result.bias_terms.data == nullptr) {
    if (node.operation.as<Linear>()->has_epilogue()) {
      bring_home(result);
      backend_.activate_backward(result.own, saved_by(node, call));
    }
    result.bias_terms = result.held;
  }
  if (node.operation.as<Linear>()->has_residual) add_to(step.flows[node.inputs[1]], result.held);

  // The gradient passes through the weights before the sink may change them, and before work aside can delay it.
  Flow& input = step.flows[node.inputs[0]];
  if (const auto [below, product] = merged_producer(index, node.inputs[0]); product != nullptr) {
    input.bias_terms = backend_.dense_backward(result.held, call.parameters[0],
                                               saved_by(*product, forward_.call_of(below->stage, *product)), input.own,
                                               input.strip_sums);
    input.held = input.own;
  } else if (input.own.data != nullptr) {
    const TensorView passed = input.spare.data != nullptr ? input.spare : input.own;
    backend_.multiply_nn(result.held, call.parameters[0], passed);
    add_to(input, passed);
    bring_home(input);
  }

  const Parameter& weights = parameters_[step.first_parameter + node.first_parameter];
  const Parameter& bias = parameters_[step.first_parameter + node.first_parameter + 1];
  backend_.aside([&] {
    backend_.column_sums(result.bias_terms, bias.gradient());
    sink.take(bias);
  });
  backend_.aside([&] { sink.take_product(weights, result.held, call.inputs[0]); });
}

void BackwardPass::run_operation(Step& step, const Node& node, GradientSink& sink) {
  OpGradients gradients{step.flows[node.output].held};
  const bool passes_gradient = node.operation.visit([](const auto& kind) { return kind.passes_gradient(); });
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    Flow& input = step.flows[node.inputs[i]];
    if (passes_gradient) {
      add_to(input, gradients.output);
    } else {
      gradients.inputs[i] = {input.own, std::exchange(input.held, input.own)};
    }
  }
  std::copy_n(step.gradients.begin() + node.first_parameter, node.parameter_count, gradients.parameters);
  backend_.backward(node.operation, forward_.call_of(step.stage, node), gradients);
  for (int i = 0; i < node.parameter_count; ++i)
    sink.take(parameters_[step.first_parameter + node.first_parameter + i]);
}

// The first term is only pointed at, so a residual connection costs no pass of its own.
void BackwardPass::add_to(Flow& flow, TensorView gradient) {
  if (flow.held.data != nullptr) {
    backend_.forward(Add(), {.shape = forward_.largest(), .inputs = {flow.held, gradient}, .output = flow.own});
    gradient = flow.own;
  }
  flow.held = gradient;
}

void BackwardPass::bring_home(Flow& flow) {
  if (flow.held.data != flow.own.data) backend_.convert(flow.held, flow.own);
  flow.held = flow.own;
}

}  // namespace quell
