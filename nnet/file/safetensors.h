#pragma once

#include <map>
#include <string>
#include <string_view>

#include "nnet/weights.h"

namespace quell {

/// What a safetensors file holds, as far as Quell uses the format: float32 tensors and texts.
struct Safetensors {
  Weights tensors;
  std::map<std::string, std::string> metadata;
};

std::string encode_safetensors(const Weights& tensors, const std::map<std::string, std::string>& metadata);

/// Throws an Error that says what is wrong. Nothing larger than `bytes` is allocated on the word of its header.
Safetensors decode_safetensors(std::string_view bytes);
/// The same for the texts alone, whatever the tensors are like.
std::map<std::string, std::string> decode_safetensors_metadata(std::string_view bytes);

}  // namespace quell
