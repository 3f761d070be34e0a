#include "nnet/file/tensor_file.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "nnet/file/checksum.h"

namespace quell {
namespace {

std::string checksum_of(std::string_view description, const Weights& tensors) {
  return Checksum().add(description).add(tensors).text();
}

void require_room(const TensorFormat& format, std::string_view bytes) {
  if (std::ssize(bytes) > format.max_mib * kMib)
    throw Error("a {} file may not be larger than the limit of {} MiB", format.name, format.max_mib);
}

}  // namespace

std::string encode_tensor_file(const TensorFormat& format, const std::string& description, const Weights& tensors,
                               StoredType type) {
  std::string bytes = encode_safetensors(tensors,
                                         {{"format", format.name},
                                          {"format_version", std::to_string(format.version)},
                                          {format.description_key, description},
                                          {"checksum", checksum_of(description, tensors)}},
                                         type);
  require_room(format, bytes);
  return bytes;
}

TensorFile decode_tensor_file(const TensorFormat& format, std::string_view bytes) {
  require_room(format, bytes);
  // The version comes first, since a newer file may have tensors that would seem damaged here.
  auto metadata = decode_safetensors_metadata(bytes);
  const auto version = to_number<int>(metadata["format_version"]);
  if (!metadata["format"].starts_with("quell-") || !version || *version < 1) throw Error("it was not written by Quell");
  if (metadata["format"] != format.name) throw Error("it is another kind of file: {:?}", metadata["format"]);
  if (*version > format.version)
    throw Error("it has format version {}, and this Quell reads up to {}; use a newer one", *version, format.version);

  TensorFile file{*version, metadata[format.description_key], decode_safetensors(bytes).tensors};
  if (metadata["checksum"] != checksum_of(file.description, file.tensors))
    throw Error("it is damaged: its checksum is wrong");
  return file;
}

}  // namespace quell
