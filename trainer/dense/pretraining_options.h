#pragma once

#include <cstdint>

#include "base/error.h"
#include "nnet/model.h"

namespace quell {

struct PretrainingOptions {
  int64_t epochs = 0;
  float rate = 5e-4F;

  void declare(Settings& settings) {
    settings.add("pretrain-epochs", epochs, {0, 1e6},
                 "first train each sigmoid layer of a dense network as an RBM, for this many epochs");
    settings.add("pretrain-rate", rate, {0, 1e30}, "the RBMs' learning rate");
  }

  void validate(const ModelConfig& model) const {
    if (epochs > 0 && (model.network != NetworkKind::dense || model.dense.activation != Activation::sigmoid)) {
      throw UsageError("pretrain-epochs needs a dense network with activation = sigmoid");
    }
  }
};

}  // namespace quell
