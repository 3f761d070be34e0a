#include "nnet/train/rbm_learner.h"

#include "nnet/dense_config.h"

namespace quell {
namespace {

std::vector<ParameterSpec> specs_of(const DenseShape& shape, int layer, Precision precision) {
  return {{DenseShape::weight_name(layer), shape.weight_shape(layer), precision},
          {DenseShape::bias_name(layer), shape.bias_shape(layer)},
          {RbmLearner::kVisibleBiasName, {shape.sizes[layer]}}};
}

}  // namespace

// Each half keeps the rows of zeros that a tensor of its own would end with.
RbmLearner::Phases::Phases(Backend& backend, int rows, int cols, Precision precision)
    : both(backend, 2 * round_up(rows, 8), cols, precision), data(both.view().first_rows(rows)), reconstruction(data) {
  reconstruction.data = static_cast<char*>(data.data) + int64_t{round_up(rows, 8)} * data.stride * size_of(precision);
}

RbmLearner::RbmLearner(TrainingBackend& backend, const std::vector<int>& sizes, const Weights& initial, int batch_size,
                       Precision precision, const UnitSampler& sampler)
    : backend_(backend),
      sampler_(sampler),
      parameters_(backend, initial, specs_of({sizes}, static_cast<int>(sampler.layer), precision)),
      visible_(backend, batch_size, sizes[sampler.layer], precision),
      hidden_(backend, batch_size, sizes[sampler.layer + 1], precision),
      visible_errors_(backend, batch_size, visible_.data.cols, precision),
      hidden_errors_(backend, batch_size, hidden_.data.cols, precision),
      states_(backend, batch_size, hidden_.data.cols, precision),
      wide_data_(backend, batch_size, visible_.data.cols),
      wide_reconstruction_(backend, batch_size, visible_.data.cols) {
  const DenseShape shape{sizes};
  for (int layer = 0; layer < static_cast<int>(sampler.layer); ++layer) {
    below_.push_back({{backend, batch_size, sizes[layer], precision},
                      {backend, initial.matrix(DenseShape::weight_name(layer), shape.weight_shape(layer)), precision},
                      {backend, initial.matrix(DenseShape::bias_name(layer), shape.bias_shape(layer))}});
  }
}

Batch RbmLearner::batch(Mode /*mode*/) const { return {.input = input_of(0)}; }

void RbmLearner::forward(Mode /*mode*/, float* losses) {
  for (size_t layer = 0; layer < below_.size(); ++layer) {
    backend_.dense(input_of(layer), {below_[layer].weights, below_[layer].bias, Activation::sigmoid}, {},
                   input_of(layer + 1));
  }
  const DenseLayer upwards{weights().operand(), hidden_bias().operand(), Activation::sigmoid};
  backend_.dense(visible_.data, upwards, {}, hidden_.data);
  backend_.sample_units(hidden_.data, sampler_, states_);

  // Only the hidden units are sampled: the means of the visible ones give the same direction with less noise.
  backend_.multiply_nn(states_, upwards.weights, visible_.reconstruction);
  backend_.activate(visible_.reconstruction, visible_bias().operand(),
                    below_.empty() ? Activation::linear : Activation::sigmoid, {});
  backend_.dense(visible_.reconstruction, upwards, {}, hidden_.reconstruction);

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
