#include "nnet/train/band/band_learner.h"

#include <cmath>
#include <utility>

namespace quell {
namespace {

float initial_value(const BandArray& array, Random& random) {
  const auto for_inputs = [&](int64_t inputs) { return random.uniform(-1, 1) / std::sqrt(inputs); };
  switch (array.role) {
    case BandArray::Role::weights:
      return for_inputs(array.shape.back());
    case BandArray::Role::taps:
      return for_inputs(kTaps);
    case BandArray::Role::mix:
      return 0.02 * random.normal();
    case BandArray::Role::embedding:
      return 0.1 * random.normal();
    case BandArray::Role::gain:
      return 1;
    case BandArray::Role::bias:
      break;
  }
  return 0;
}

std::vector<ParameterSpec> specs_of(const BandConfig& config, Precision precision) {
  std::vector<ParameterSpec> specs;
  for (const BandArray& array : config.arrays()) {
    const bool is_hidden = array.is_operand() && array.name != "last.weight";
    specs.push_back({array.name, array.shape, array.is_operand() ? precision : Precision::fp32, is_hidden});
  }
  return specs;
}

}  // namespace

Weights initial_band_weights(const BandConfig& config, uint64_t seed) {
  Weights weights;
  for (uint64_t index = 0; const BandArray& array : config.arrays()) {
    Random random(seed, RandomUse::weights, index++);
    std::vector<float> values(array.shape.size() == 1 ? array.shape[0] : array.shape[0] * array.shape[1]);
    for (float& value : values) value = initial_value(array, random);
    weights.set(array.name, {array.shape, std::move(values)});
  }
  return weights;
}

BandLearner::BandLearner(TrainingBackend& backend, const BandConfig& config, const Weights& initial, ClipShape shape,
                         Precision precision, const LossOptions& loss)
    : backend_(backend),
      shape_(shape),
      parameters_(backend, initial, specs_of(config, precision)),
      layers_(config, [this](const std::string& name) { return parameters_.find(name).operand(); }),
      gradients_(config, [this](const std::string& name) { return parameters_.find(name).gradient(); }),
      activations_(backend, config, shape, precision, BandActivations::Use::training),
      noisy_(backend, shape.all_frames(), 2 * kBandBins),
      clean_(backend, shape.all_frames(), 2 * kBandBins),
      loss_(backend, config.layout(), shape, loss),
      output_error_(backend, shape.rows(), config.layout().outputs(), precision) {
  for (Tensor& error : errors_) error = Tensor(backend, shape.rows(), config.width, precision);
}

void BandLearner::forward(Mode /*mode*/, float* losses) {
  backend_.join();  // The dataset may have filled the target aside.
  backend_.aside([&] { loss_.hear_clean(clean_); });
  const TensorView output = activations_.forward(backend_, layers_, noisy_, shape_);
  backend_.join();
  loss_.judge(output, {noisy_, clean_}, activations_.frame_powers(), losses, output_error_);
}

void BandLearner::backward(GradientSink& /*sink*/) {
  const HalfScratch scratch = activations_.scratch(shape_.rows());
  int half = 2 * static_cast<int>(layers_.blocks.size());
  const auto errors_of = [&](int index) {
    return HalfErrors{activations_.input_of(index), errors_[(index + 1) % 2], errors_[index % 2]};
  };

  backend_.aside([&] { backend_.band_sums(output_error_, gradients_.last.bias); });
  backend_.aside([&] { backend_.multiply_tn(output_error_, scratch.normed, gradients_.last.weights); });
  backend_.multiply_nn(output_error_, layers_.last.weights, errors_of(half).dy);
  backend_.rms_norm_backward(errors_of(half), layers_.norm, gradients_.norm);
  backend_.join();  // The halves may overwrite the scratch.

  for (int block = half / 2 - 1; block >= 0; --block) {
    const auto& [time, band] = layers_.blocks[block];
    backend_.band_half_backward(errors_of(--half), band, scratch, gradients_.blocks[block].band);
    backend_.time_half_backward(errors_of(--half), time, shape_, scratch, gradients_.blocks[block].time);
  }

  const TensorView error = errors_of(0).dx;
  backend_.aside([&] { backend_.multiply_tn(error, activations_.features(), gradients_.first.weights); });
  backend_.band_sums(error, gradients_.embedding);
  backend_.column_sums(gradients_.embedding, gradients_.first.bias);
}

}  // namespace quell
