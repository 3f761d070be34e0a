#include "trainer/dense/dense_learner.h"

namespace quell {

void DropoutRates::declare(Settings& settings) {
  settings.add("input-dropout", input, {0, 0.95},
               "the probability that a step drops a value of a dense network's input");
  settings.add("hidden-dropout", hidden, {0, 0.95}, "the same for its hidden layers");
}

DenseLearner::DenseLearner(TrainingBackend& backend, const DenseShape& shape, const Weights& initial, int batch_size,
                           Precision precision, const DropoutRates& dropout, const DropoutSeed& seed)
    : backend_(backend),
      shape_(shape),
      seed_(seed),
      input_dropout_(Dropout::of(dropout.input, 0, dropout.keeps_mean).seeded(seed)),
      network_(backend, dense_graph(shape, {dropout.hidden, dropout.keeps_mean}), initial, 1, batch_size,
               {.precision = precision}),
      input_(backend, batch_size, shape.sizes.front(), precision),
      target_(backend, batch_size, shape.target_size()) {}

Batch DenseLearner::batch(Mode mode) const {
  return {input_, target_, mode == Mode::training ? input_dropout_ : Dropout()};
}

void DenseLearner::forward(Mode mode, float* losses) {
  network_.forward(input_, mode == Mode::training ? seed_ : DropoutSeed());
  backend_.join();  // The dataset may have filled the target aside.
  const TensorView error = network_.output_gradient();
  if (shape_.parts.empty()) backend_.squared_error({output(), target_, shape_.output_activation, error, losses});
  for (const OutputPart& part : shape_.parts) backend_.part_loss({part, output(), target_, error, losses});
}

}  // namespace quell
