#include "trainer/dense/rbm_learner.h"

#include "nnet/dense/dense_graph.h"

namespace quell {
namespace {

Graph sigmoid_layers(const std::vector<int>& sizes, uint32_t first, uint32_t count) {
  return dense_graph({sizes, Activation::sigmoid, Activation::sigmoid}, {}, static_cast<int>(first),
                     static_cast<int>(count));
}

std::vector<ParameterSpec> with_visible_bias(const Graph& layer) {
  std::vector<ParameterSpec> specs = layer.parameters();
  specs.push_back({RbmLearner::kVisibleBiasName, {layer.input_cols()}});
  return specs;
}

}  // namespace

// Each half keeps the rows of zeros that a tensor of its own would end with.
RbmLearner::Phases::Phases(Backend& backend, int rows, int cols, Precision precision)
    : both(backend, 2 * round_up(rows, 8), cols, precision), data(both.view().first_rows(rows)), reconstruction(data) {
  reconstruction.data = static_cast<char*>(data.data) + int64_t{round_up(rows, 8)} * data.stride * size_of(precision);
}

RbmLearner::Below::Below(Backend& backend, Graph graph, const Weights& weights, int rows, Precision precision)
    : network(backend, std::move(graph), weights, precision),
      pass(backend, network, 1, rows, {.precision = precision}),
      input(backend, rows, network.graph().input_cols(), precision) {}

RbmLearner::RbmLearner(TrainingBackend& backend, const std::vector<int>& sizes, const Weights& initial, int batch_size,
                       Precision precision, const UnitSampler& sampler)
    : backend_(backend),
      sampler_(sampler),
      layer_(sigmoid_layers(sizes, sampler.layer, 1)),
      parameters_(backend, initial, with_visible_bias(layer_), precision),
      upwards_(backend, layer_, parameters_.operands(), 1, batch_size, {.precision = precision}),
      visible_(backend, batch_size, sizes[sampler.layer], precision),
      hidden_(backend, batch_size, sizes[sampler.layer + 1], precision),
      visible_errors_(backend, batch_size, visible_.data.cols, precision),
      hidden_errors_(backend, batch_size, hidden_.data.cols, precision),
      states_(backend, batch_size, hidden_.data.cols, precision),
      wide_data_(backend, batch_size, visible_.data.cols),
      wide_reconstruction_(backend, batch_size, visible_.data.cols) {
  if (sampler.layer > 0)
    below_.emplace(backend, sigmoid_layers(sizes, 0, sampler.layer), initial, batch_size, precision);
}

Batch RbmLearner::batch(Mode /*mode*/) const { return {.input = below_ ? below_->input.view() : visible_.data}; }

void RbmLearner::forward(Mode /*mode*/, float* losses) {
  if (below_) below_->pass.run(below_->input, visible_.data);
  upwards_.run(visible_.data, hidden_.data);
  backend_.sample_units(hidden_.data, sampler_, states_);

  // Only the hidden units are sampled: the means of the visible ones give the same direction with less noise.
  backend_.multiply_nn(states_, weights().operand(), visible_.reconstruction);
  backend_.activate(visible_.reconstruction, visible_bias().operand(),
                    below_ ? Activation::sigmoid : Activation::linear, {});
  upwards_.run(visible_.reconstruction, hidden_.reconstruction);

  backend_.convert(visible_.data, wide_data_);
  backend_.convert(visible_.reconstruction, wide_reconstruction_);
  backend_.squared_error({wide_reconstruction_, wide_data_, Activation::linear, visible_errors_.data, losses});
}

void RbmLearner::backward(GradientSink& sink) {
  backend_.aside([&] { contrast(visible_, visible_errors_, visible_bias(), sink); });
  contrast(hidden_, hidden_errors_, hidden_bias(), sink);
  sink.take_product(weights(), hidden_errors_.both, visible_.both);
}

void RbmLearner::contrast(const Phases& values, const Phases& errors, const Parameter& bias, GradientSink& sink) {
  const float share = 1 / static_cast<float>(batch_size());
  backend_.add_scaled(values.data, -share, errors.data, 0);
  backend_.add_scaled(values.reconstruction, share, errors.reconstruction, 0);
  backend_.column_sums(errors.both, bias.gradient());
  sink.take(bias);
}

}  // namespace quell
