#pragma once

#include "nnet/model.h"

namespace quell {

/// An untrained dense model at 8 kHz, normalised for signals like those of signals.h.
Model random_dense_model(const DenseConfig& dense = {.hidden = {24}});

}  // namespace quell
