#include "features/io/audio/ogg_layout.h"

namespace quell {

OggLayout read_ogg_layout(AudioInput& input) {
  // A page is a fixed header, a table of segment sizes, and the segments (RFC 3533).
  constexpr size_t kHeaderBytes = 27, kFlagsByte = 5, kSegmentCountByte = 26;
  constexpr int kFirstPage = 2, kLastPage = 4;
  OggLayout layout{.bounds = {0}};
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
