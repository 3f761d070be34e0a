#pragma once

#include <string>

#include "nnet/model.h"

namespace quell {

/// The bytes of an ONNX file that enhances one spectrum of audio at `rate` in each call; docs/onnx.md describes it.
/// Throws a UsageError if the model does not take that rate.
std::string encode_onnx(const Model& model, int rate, double limit_db);

}  // namespace quell
