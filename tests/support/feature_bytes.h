#pragma once

#include <string>
#include <vector>

#include "io/byte_order.h"
#include "io/feature_file.h"

// Feature files in the forms that other programs write and Quell does not.

namespace quell {

template <class Number>
std::string stored(std::initializer_list<Number> values, std::endian order = std::endian::little) {
  std::string bytes;
  append_numbers<Number>(bytes, values, order);
  return bytes;
}

inline std::vector<Utterance> drain(FeatureReader& reader) {
  std::vector<Utterance> utterances;
  while (auto utterance = reader.next()) utterances.push_back(std::move(*utterance));
  return utterances;
}

/// One entry of every kind that Kaldi writes.
inline std::string mixed_ark() {
  using namespace std::string_literals;
  const auto compressed = [](int rows, int cols) { return stored<float>({-1, 65535}) + stored<int32_t>({rows, cols}); };
  return "cm \0BCM "s + compressed(5, 1) + stored<uint16_t>({0, 64, 320, 383}) + "\0\x20\x40\xc0\xff"s +  //
         "cm2 \0BCM2 "s + compressed(1, 2) + stored<uint16_t>({3, 65535}) +                               //
         "cm3 \0BCM3 "s + compressed(2, 1) + "\1\xff" +                                                   //
         "dm \0BDM \4\1\0\0\0\4\2\0\0\0"s + stored<double>({1.5, 2.5}) +                                  //
         "fv \0BFV \4\2\0\0\0"s + stored<float>({7, 8}) +                                                 //
         "text  [\r\n  1 2e1 \r\n  -3 1e-60 ]\r\nvector  [ 5 6 ]\nempty  [ ]\n";
}

inline std::string npy(const std::string& dictionary, const std::string& data) {
  using namespace std::string_literals;
  return "\x93NUMPY\2\0"s + stored<uint32_t>({static_cast<uint32_t>(dictionary.size())}) + dictionary + data;
}

}  // namespace quell
