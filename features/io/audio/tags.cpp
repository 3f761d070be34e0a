#include "features/io/audio/tags.h"

#include <sndfile.h>

#include <algorithm>

namespace quell {
namespace {

using namespace std::string_literals;

/// ID3v2 stores a size in four bytes of seven bits each.
std::string id3_size(size_t size) {
  std::string bytes;
  for (int shift = 21; shift >= 0; shift -= 7) bytes += static_cast<char>(size >> shift & 0x7f);
  return bytes;
}

}  // namespace

const std::array<TagNames, 8>& common_tags() {
  static constexpr std::array<TagNames, 8> kTags{{
      {"title", "INAM", "TIT2", SF_STR_TITLE},
      {"artist", "IART", "TPE1", SF_STR_ARTIST},
      {"album", "IPRD", "TALB", SF_STR_ALBUM},
      {"date", "ICRD", "TDRC", SF_STR_DATE},
      {"track", "ITRK", "TRCK", SF_STR_TRACKNUMBER},
      {"genre", "IGNR", "TCON", SF_STR_GENRE},
      {"comment", "ICMT", "COMM", SF_STR_COMMENT},
      {"copyright", "ICOP", "TCOP", SF_STR_COPYRIGHT},
  }};
  return kTags;
}

std::string id3_tag(const AudioFormat& format) {
  const auto kept = std::ranges::find(format.chunks, "id3 ", &MetadataChunk::id);
  if (kept != format.chunks.end()) return kept->bytes;
  std::string frames;
  for (const TagNames& names : common_tags()) {
    const auto tag = format.tags.find(std::string(names.name));
    if (tag == format.tags.end()) continue;
    // 3 stands for UTF-8. A comment also has a language, here unknown, and an empty heading.
    const std::string body = (names.id3 == "COMM" ? "\3XXX\0"s : "\3"s) + tag->second;
    frames += std::string(names.id3) + id3_size(body.size()) + "\0\0"s + body;
  }
  return frames.empty() ? "" : "ID3\4\0\0"s + id3_size(frames.size()) + frames;
}

}  // namespace quell
