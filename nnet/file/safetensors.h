#pragma once

#include <map>
#include <string>
#include <string_view>

#include "nnet/weights.h"

namespace quell {

/// What a safetensors file holds, as far as Quell uses the format: tensors of floats, and texts.
struct Safetensors {
  Weights tensors;
  std::map<std::string, std::string> metadata;
};

enum class StoredType { float32, float16 };

Weights rounded_to_float16(const Weights& tensors);

std::string encode_safetensors(const Weights& tensors, const std::map<std::string, std::string>& metadata,
                               StoredType type = StoredType::float32);

/// Throws an Error that says what is wrong. No more than twice `bytes` is allocated on the word of its header.
Safetensors decode_safetensors(std::string_view bytes);
/// The same for the texts alone, whatever the tensors are like.
std::map<std::string, std::string> decode_safetensors_metadata(std::string_view bytes);

}  // namespace quell
