#include "features/io/audio/tags.h"

#include <sndfile.h>

namespace quell {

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

}  // namespace quell
