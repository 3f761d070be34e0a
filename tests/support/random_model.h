#pragma once

#include "nnet/model.h"

namespace quell {

/// An untrained dense model at 8 kHz, normalised for signals like those of signals.h.
Model random_dense_model(const DenseConfig& dense = {.hidden = {24}});

/// An untrained band model, in which no array is left at zero or one.
Model random_band_model(const BandConfig& band = {.width = 16, .depth = 3});

}  // namespace quell
