#pragma once

#include <sndfile.h>

#include <algorithm>
#include <array>

#include "io/extension.h"

namespace quell {

/// A kind of recording, and how it is written, if it is. Reading goes by a file's contents instead.
struct Container {
  std::string_view extensions;  ///< With a blank after each.
  int sndfile_type = 0;
  std::string_view muxer, lossy, lossless;  ///< By libav's names. The codecs serve unless the input's is kept.
  bool holds_video = false;
  bool prefers_lossless = false;  ///< Its name promises no lossy codec, so any lossless input stays so.
};

inline constexpr auto kContainers = std::to_array<Container>({
    {".wav .bwf .rf64 ", SF_FORMAT_WAV, "wav", "", "pcm"},
    {".aiff .aif .aifc ", SF_FORMAT_AIFF},
    {".au ", SF_FORMAT_AU},
    {".caf ", SF_FORMAT_CAF},
    {".sph ", SF_FORMAT_NIST},
    {".w64 ", SF_FORMAT_W64},
    {".flac ", 0, "flac", "", "flac"},
    {".wv ", 0, "wv", "", "wavpack"},
    {".mp3 ", 0, "mp3", "mp3"},
    {".mp2 ", 0, "mp2", "mp2"},
    {".aac ", 0, "adts", "aac"},
    {".ac3 ", 0, "ac3", "ac3"},
    {".eac3 ", 0, "eac3", "eac3"},
    {".opus ", 0, "opus", "opus"},
    {".ogg .oga ", 0, "ogg", "vorbis", "flac"},
    {".ogv ", 0, "ogg", "vorbis", "flac", true},
    {".m4a .m4b ", 0, "ipod", "aac", "alac"},
    {".mp4 .m4v ", 0, "mp4", "aac", "alac", true},
    {".3gp ", 0, "3gp", "aac", "", true},
    {".mov ", 0, "mov", "aac", "pcm", true, true},
    {".mka ", 0, "matroska", "opus", "flac", false, true},
    {".mkv ", 0, "matroska", "opus", "flac", true, true},
    {".webm ", 0, "webm", "opus", "", true},
    {".wma ", 0, "asf", "wmav2"},
    {".wmv .asf ", 0, "asf", "wmav2", "", true},
    {".avi ", 0, "avi", "mp3", "pcm", true, true},
    {".mts .m2ts .ts ", 0, "mpegts", "aac", "", true},
    {".mpg .mpeg .vob ", 0, "vob", "mp2", "", true},
    {".mxf ", 0, "mxf", "", "pcm", true},
    {".flv ", 0, "flv", "aac", "", true},
    {".amr .awb .ape .tta .tak .mpc .dts .spx .voc .ra .rm .3g2 .3ga .dv "},
});

/// The container that the name's extension stands for, or null.
inline const Container* find_container(const std::filesystem::path& path) {
  const auto* found = std::ranges::find_if(kContainers, [word = extension_of(path) + ' '](const Container& container) {
    return word.size() > 1 && container.extensions.find(word) != std::string::npos;
  });
  return found == kContainers.end() ? nullptr : found;
}

}  // namespace quell
