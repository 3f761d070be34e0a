#include "nnet/file/safetensors.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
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

template <class Stored>
void append_as(std::span<const float> values, std::string& bytes) {
  bytes.resize(bytes.size() + values.size() * sizeof(Stored));
  char* next = bytes.data() + bytes.size() - values.size() * sizeof(Stored);
  for (const float value : values) {
    const Stored stored(value);
    std::memcpy(next, &stored, sizeof stored);
    next += sizeof stored;
  }
}

template <class Stored>
Weights::Array decode_tensor(const std::string& name, const nlohmann::json& shape, std::string_view data) {
  Weights::Array array;
  std::ranges::transform(shape, std::back_inserter(array.shape), to_count);
  double bytes = sizeof(Stored);  // A double is exact for any real size, and cannot wrap round for a false one.
  for (const int64_t size : array.shape) bytes *= static_cast<double>(size);
  if (bytes != static_cast<double>(data.size())) throw Error("the size of the tensor {} does not fit its shape", name);
  array.values.resize(data.size() / sizeof(Stored));
  for (const char* next = data.data(); float& value : array.values) {
    std::array<char, sizeof(Stored)> stored;
    std::memcpy(stored.data(), next, stored.size());
    value = std::bit_cast<Stored>(stored);
    next += stored.size();
  }
  return array;
}

}  // namespace

Weights rounded_to_float16(const Weights& tensors) {
  Weights rounded;
  for (auto [name, array] : tensors.arrays()) {
    for (float& value : array.values) value = Eigen::half(value);
    rounded.set(name, std::move(array));
  }
  return rounded;
}

std::string encode_safetensors(const Weights& tensors, const std::map<std::string, std::string>& metadata,
                               StoredType type) {
  const bool is_half = type == StoredType::float16;
  nlohmann::json header = {{kMetadata, metadata}};
  size_t end = 0;
  for (const auto& [name, array] : tensors.arrays()) {
    const size_t begin =
        std::exchange(end, end + array.values.size() * (is_half ? sizeof(Eigen::half) : sizeof(float)));
    header[name] = {{"dtype", is_half ? "F16" : "F32"}, {"shape", array.shape}, {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), 8), ' ');  // Readers that map the file get aligned floats.

  const HeaderSize header_size = text.size();
  std::string bytes = std::string(reinterpret_cast<const char*>(&header_size), sizeof header_size) + text;
  bytes.reserve(bytes.size() + end);
  for (const auto& [name, array] : tensors.arrays())
    (is_half ? append_as<Eigen::half> : append_as<float>)(array.values, bytes);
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
      const bool is_half = entry.at("dtype") == "F16";
      if (!is_half && entry.at("dtype") != "F32") throw Error("the tensor {} is not float32 or float16", name);
      const int64_t begin = to_count(entry.at("data_offsets").at(0)), end = to_count(entry.at("data_offsets").at(1));
      if (begin > end || end > std::ssize(data)) throw Error("it is cut off in the tensor {}", name);
      result.tensors.set(
          name, (is_half ? decode_tensor<Eigen::half> : decode_tensor<float>)(name, entry.at("shape"),
                                                                              data.substr(begin, end - begin)));
      data_used += end - begin;
      if (data_used > data.size()) throw Error("its tensors overlap");
    }
  } catch (const nlohmann::json::exception&) {
    throw Error("its header is damaged");
  }
  if (data_used < data.size()) throw Error("it has {} bytes that belong to no tensor", data.size() - data_used);
  return result;
}

}  // namespace quell
