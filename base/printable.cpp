#include "base/printable.h"

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <utility>

namespace quell {
namespace {

/// The first code point of UTF-8 text and its length in bytes, which is 0 if it is malformed.
std::pair<uint32_t, size_t> first_letter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return {lead, 1};
  if (lead < 0xc2 || lead > 0xf4 || length > text.size()) return {};
  uint32_t code = lead & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    code = code << 6 | (byte & 0x3f);
  }
  return {code, length};
}

}  // namespace

std::string as_utf8(std::string_view text) {
  std::string_view rest = text;
  while (!rest.empty() && first_letter(rest).second > 0) rest.remove_prefix(first_letter(rest).second);
  if (rest.empty()) return std::string(text);
  std::string converted;
  for (const uint8_t byte : text) {
    if (byte >= 0x80) converted += static_cast<char>(0xc0 | byte >> 6);
    converted += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return converted;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, length] = first_letter(text);
    const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    const bool turns_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool is_safe = length > 0 && !is_control && !turns_text;
    shown += is_safe ? std::string(text.substr(0, length)) : fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    text.remove_prefix(is_safe ? length : 1);
  }
  return shown;
}

}  // namespace quell
