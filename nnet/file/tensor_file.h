#pragma once

#include <string>
#include <string_view>

#include "nnet/file/safetensors.h"

// What models and checkpoints share: a safetensors file whose metadata has the format's name and version, a description
// in JSON, and a checksum over that and the tensors.

namespace quell {

struct TensorFormat {
  const char* name;
  int version;  ///< The one that is written, and the newest that is read.
  const char* description_key;
  int max_mib;
};

struct TensorFile {
  int version;
  std::string description;
  Weights tensors;
};

/// Throws an Error rather than make a file that is too large to be read again. `type` must hold the values.
std::string encode_tensor_file(const TensorFormat& format, const std::string& description, const Weights& tensors,
                               StoredType type = StoredType::float32);

/// Throws an Error that says why the bytes are not a whole file of this format.
TensorFile decode_tensor_file(const TensorFormat& format, std::string_view bytes);

}  // namespace quell
