#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace quell {

/// The unsigned integer with as many bytes as `Number`.
template <class Number>
using BitsOf = std::conditional_t<
    sizeof(Number) == 8, uint64_t,
    std::conditional_t<sizeof(Number) == 4, uint32_t, std::conditional_t<sizeof(Number) == 2, uint16_t, uint8_t>>>;

/// Turns the bytes of this machine into those of `order`, or back.
template <class Bits>
Bits reordered(Bits bits, std::endian order) {
  if (order == std::endian::native) return bits;
  return static_cast<Bits>(__builtin_bswap64(bits) >> (64 - 8 * sizeof(Bits)));
}

/// The number that a file stores at `bytes`.
template <class Number>
Number load(const char* bytes, std::endian order) {
  BitsOf<Number> bits;
  std::memcpy(&bits, bytes, sizeof bits);
  return std::bit_cast<Number>(reordered(bits, order));
}

template <class Number>
Number load(std::string_view bytes, std::endian order) {
  return load<Number>(&bytes.front(), order);
}

template <class Number>
void store(Number value, std::endian order, char* bytes) {
  const auto bits = reordered(std::bit_cast<BitsOf<Number>>(value), order);
  std::memcpy(bytes, &bits, sizeof bits);
}

template <class Number>
void append_numbers(std::string& bytes, std::span<const Number> values, std::endian order) {
  bytes.resize(bytes.size() + values.size_bytes());
  char* place = bytes.data() + bytes.size() - values.size_bytes();
  for (size_t i = 0; i < values.size(); ++i) store(values[i], order, place + i * sizeof(Number));
}

/// The caller names `Number`, since the format fixes it and not the argument.
template <class Number>
void append_number(std::string& bytes, std::type_identity_t<Number> value, std::endian order) {
  append_numbers<Number>(bytes, {&value, 1}, order);
}

}  // namespace quell
