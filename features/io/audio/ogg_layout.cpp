#include "features/io/audio/ogg_layout.h"

#include <algorithm>

#include "features/io/byte_order.h"

namespace quell {
namespace {

int nominal_bit_rate(AudioInput& input) {
  constexpr size_t kFirstPacket = 28, kNominalRate = 20;
  input.seek(kFirstPacket);
  const std::string_view packet = input.peek(kNominalRate + sizeof(int32_t));
  if (packet.size() < kNominalRate + sizeof(int32_t) || !packet.starts_with("\1vorbis")) return 0;
  return std::max(load<int32_t>(&packet[kNominalRate], std::endian::little), 0);
}

}  // namespace

OggLayout read_ogg_layout(AudioInput& input) {
  // A page is a fixed header, a table of segment sizes, and the segments (RFC 3533).
  constexpr size_t kHeaderBytes = 27, kFlagsByte = 5, kSegmentCountByte = 26;
  constexpr int kFirstPage = 2, kLastPage = 4;
  OggLayout layout{.bounds = {0}, .nominal_bit_rate = nominal_bit_rate(input)};
  bool follows_first_page = true;  // Streams that play together have their first pages in a row.
  for (int64_t page = 0; page < input.size();) {
    input.seek(page);
    const std::string_view header = input.take(kHeaderBytes);
    if (header.size() < kHeaderBytes || !header.starts_with("OggS")) break;
    const int flags = static_cast<uint8_t>(header[kFlagsByte]);
    const bool is_first = (flags & kFirstPage) != 0;
    if (is_first && !follows_first_page) layout.bounds.push_back(page);
    follows_first_page = is_first;

    const int segments = static_cast<uint8_t>(header[kSegmentCountByte]);
    page += kHeaderBytes + segments;
    for (const char size : input.take(segments)) page += static_cast<uint8_t>(size);
    layout.is_whole = (flags & kLastPage) != 0 && page <= input.size();
  }
  layout.bounds.push_back(input.size());
  return layout;
}

}  // namespace quell
