#include "nnet/train/dense_learner.h"

#include <cmath>
#include <utility>

namespace quell {
namespace {

std::vector<ParameterSpec> specs_of(const DenseShape& shape, Precision precision) {
  std::vector<ParameterSpec> specs;
  for (int layer = 0; layer < shape.layers(); ++layer) {
    specs.push_back({DenseShape::weight_name(layer), shape.weight_shape(layer), precision, layer + 1 < shape.layers()});
    specs.push_back({DenseShape::bias_name(layer), shape.bias_shape(layer)});
  }
  return specs;
}

}  // namespace

void DropoutRates::declare(Settings& settings) {
  settings.add("input-dropout", input, {0, 0.95}, "the share of a dense network's input that each step drops");
  settings.add("hidden-dropout", hidden, {0, 0.95}, "the same for its hidden layers");
}

std::vector<Dropout> DropoutRates::for_layers(int layers, uint64_t seed, const int64_t* step) const {
  std::vector<Dropout> dropouts(layers);
  for (int layer = 0; layer < layers; ++layer) {
    dropouts[layer] = Dropout::with_rate(layer == 0 ? input : hidden, seed, layer, step);
  }
  return dropouts;
}

Weights initial_dense_weights(const DenseShape& shape, uint64_t seed) {
  Weights weights;
  for (int layer = 0; layer < shape.layers(); ++layer) {
    // A ReLU passes half of the variance (He et al., 2015).
    const double variance = (shape.activation(layer) == Activation::relu ? 2.0 : 1.0) / shape.sizes[layer];
    const double limit = std::sqrt(3 * variance);
    Random random(seed, RandomUse::weights, layer);
    Matrix matrix(shape.sizes[layer + 1], shape.sizes[layer]);
    for (float& value : matrix.values()) value = static_cast<float>(random.uniform(-limit, limit));
    weights.set_matrix(DenseShape::weight_name(layer), matrix);
    weights.set_vector(DenseShape::bias_name(layer), std::vector<float>(matrix.rows()));
  }
  return weights;
}

DenseLearner::DenseLearner(TrainingBackend& backend, const DenseShape& shape, const Weights& initial, int batch_size,
                           Precision precision, std::vector<Dropout> dropouts)
    : backend_(backend),
      parts_(shape.parts),
      dropouts_(std::move(dropouts)),
      parameters_(backend, initial, specs_of(shape, precision)),
      activations_(backend, shape, batch_size, precision),
      target_(backend, batch_size, shape.target_size()) {
  dropouts_.resize(shape.layers());
  for (int layer = 0; layer < shape.layers(); ++layer) {
    layers_.push_back({weights(layer).operand(), bias(layer).operand(), shape.activation(layer)});
    errors_.emplace_back(backend, batch_size, shape.sizes[layer + 1], precision);
    strip_sums_.emplace_back(backend, divide_up(batch_size, TrainingBackend::kStripRows), shape.sizes[layer + 1]);
  }
}

Batch DenseLearner::batch(Mode mode) const {
  return {activations_.input(), target_, mode == Mode::training ? dropouts_.front() : Dropout()};
}

void DenseLearner::forward(Mode mode, float* losses) {
  const auto dropouts = std::span(dropouts_).first(mode == Mode::training ? dropouts_.size() : 0);
  const TensorView output = activations_.forward(backend_, layers_, batch_size(), dropouts);
  backend_.join();  // The dataset may have filled the target aside.
  if (parts_.empty()) backend_.squared_error({output, target_, layers_.back().activation, errors_.back(), losses});
  for (const OutputPart& part : parts_) backend_.part_loss({part, output, target_, errors_.back(), losses});
}

void DenseLearner::backward(GradientSink& sink) {
  TensorView bias_terms = errors_.back();
  for (int layer = static_cast<int>(layers_.size()) - 1; layer >= 0; --layer) {
    const TensorView error = errors_[layer];
    const TensorView input = activations_.input(layer);
    const TensorView terms = bias_terms;
    // The error passes through the weights before the sink may change them, and before side work can delay it.
    if (layer > 0) {
      const SavedOutput below{input, layers_[layer - 1].activation, dropouts_[layer]};
      bias_terms =
          backend_.dense_backward(error, layers_[layer].weights, below, errors_[layer - 1], strip_sums_[layer - 1]);
    }
    backend_.aside([&] {
      backend_.column_sums(terms, bias(layer).gradient());
      sink.take(bias(layer));
    });
    backend_.aside([&] { sink.take_product(weights(layer), error, input); });
  }
}

}  // namespace quell
