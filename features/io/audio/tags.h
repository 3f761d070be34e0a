#pragma once

#include <array>
#include <string>
#include <string_view>

#include "features/io/audio_format.h"

namespace quell {

/// What one tag is called in each kind of file.
struct TagNames {
  std::string_view name;  ///< Ours, and ffmpeg's.
  std::string_view riff;
  std::string_view id3;
  int sndfile;  ///< One of libsndfile's SF_STR_ numbers.
};

/// The tags that can pass from any container to any other.
const std::array<TagNames, 8>& common_tags();

/// The ID3v2 tag to put before an MP3's frames: the one that `format` carries, else one made of its tags, else nothing.
/// libsndfile would write UTF-8 text as if it were Latin-1.
std::string id3_tag(const AudioFormat& format);

}  // namespace quell
