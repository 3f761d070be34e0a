#include "trainer/optimisers/muon.h"

#include <algorithm>

namespace quell {

Muon::Muon(TrainingBackend& backend, const ParameterSet& parameters, TensorView momentum)
    : backend_(backend), parameters_(parameters), last_step_(backend, parameters.hidden_rows(), momentum.cols) {
  for (const Parameter& parameter : parameters) {
    if (!parameter.is_hidden()) continue;
    const TensorView matrix = parameter.operand();
    const auto room = [&](int rows, int cols) {
      return scratch_.emplace_back(backend, rows, cols, matrix.precision).view();
    };
    const int side = std::min(matrix.rows, matrix.cols);
    steps_.push_back({parameter.gradient(), parameter.within(momentum), room(matrix.rows, matrix.cols),
                      room(matrix.rows, matrix.cols), room(side, side), room(side, side)});
  }
}

void Muon::update(const UpdateRule& rule) const {
  backend_.orthogonalise(steps_, rule.momentum);
  // What is left is plain descent with weight decay: SGD without momentum.
  const auto hidden = [&](TensorView flat) { return flat.first_rows(parameters_.hidden_rows()); };
  backend_.update({hidden(parameters_.masters()), hidden(parameters_.rounded()), last_step_},
                  hidden(parameters_.gradients()),
                  {.momentum = 0, .weight_decay = rule.weight_decay, .rates = rule.rates});
}

}  // namespace quell
