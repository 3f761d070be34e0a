#include "nnet/file/safetensors.h"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/limits.h"
#include "nnet/file/json_text.h"

namespace quell {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian, and is copied as it is");

using HeaderSize = uint64_t;
constexpr const char* kMetadata = "__metadata__";

/// Takes the header off the front of `bytes`, which leaves the tensors' values.
nlohmann::json take_header(std::string_view& bytes) {
  HeaderSize size = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&size), sizeof size));
  if (!bytes.starts_with('{')) throw Error("it is not a safetensors file");
  if (size > kMaxSafetensorsHeaderMib * kMib)
    throw Error("its header is larger than the limit of {} MiB", kMaxSafetensorsHeaderMib);
  if (size > bytes.size()) throw Error("it is cut off in its header");
  return parse_json(std::exchange(bytes, bytes.substr(size)).substr(0, size));
}

Weights::Array decode_tensor(const std::string& name, const nlohmann::json& entry, std::string_view data) {
  if (entry.at("dtype") != "F32") throw Error("the tensor {} is not float32", name);
  const int64_t begin = to_count(entry.at("data_offsets").at(0)), end = to_count(entry.at("data_offsets").at(1));
  if (begin > end || end > std::ssize(data)) throw Error("it is cut off in the tensor {}", name);

  Weights::Array array;
  std::ranges::transform(entry.at("shape"), std::back_inserter(array.shape), to_count);
  double bytes = sizeof(float);  // A double is exact for any real size, and cannot wrap round for a false one.
  for (const int64_t size : array.shape) bytes *= static_cast<double>(size);
  if (bytes != static_cast<double>(end - begin)) throw Error("the size of the tensor {} does not fit its shape", name);
  array.values.resize((end - begin) / sizeof(float));
  data.copy(reinterpret_cast<char*>(array.values.data()), end - begin, begin);
  return array;
}

}  // namespace

std::string encode_safetensors(const Weights& tensors, const std::map<std::string, std::string>& metadata) {
  nlohmann::json header = {{kMetadata, metadata}};
  size_t data_size = 0;
  for (const auto& [name, array] : tensors.arrays()) {
    const size_t begin = std::exchange(data_size, data_size + array.bytes().size());
    header[name] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {begin, data_size}}};
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), 8), ' ');  // Readers that map the file get aligned floats.

  const HeaderSize header_size = text.size();
  std::string bytes(reinterpret_cast<const char*>(&header_size), sizeof header_size);
  bytes.reserve(bytes.size() + text.size() + data_size);
  bytes += text;
  for (const auto& [name, array] : tensors.arrays()) bytes += array.bytes();
  return bytes;
}

std::map<std::string, std::string> decode_safetensors_metadata(std::string_view bytes) {
  try {
    return take_header(bytes).value(kMetadata, std::map<std::string, std::string>());
  } catch (const nlohmann::json::exception&) {
    throw Error("its header is damaged");
  }
}

Safetensors decode_safetensors(std::string_view bytes) {
  std::string_view data = bytes;
  Safetensors result;
  size_t data_used = 0;
  try {
    const nlohmann::json header = take_header(data);
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadata) {
        entry.get_to(result.metadata);
        continue;
      }
      Weights::Array array = decode_tensor(name, entry, data);
      data_used += array.bytes().size();
      if (data_used > data.size()) throw Error("its tensors overlap");
      result.tensors.set(name, std::move(array));
    }
  } catch (const nlohmann::json::exception&) {
    throw Error("its header is damaged");
  }
  if (data_used < data.size()) throw Error("it has {} bytes that belong to no tensor", data.size() - data_used);
  return result;
}

}  // namespace quell
