#pragma once

#include <array>
#include <string_view>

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

}  // namespace quell
