#include "features/io/audio/containers.h"

#include <sndfile.h>

#include <algorithm>
#include <array>

#include "features/io/extension.h"

namespace quell {
namespace {

constexpr Container by_sndfile(std::string_view extension, int type, std::string_view codec = {}) {
  return {.extension = extension, .writer = Container::Writer::sndfile, .sndfile_type = type, .codec = codec};
}

constexpr Container by_ffmpeg(std::string_view extension, std::string_view muxer, std::string_view codec,
                              bool holds_video) {
  return {.extension = extension,
          .writer = Container::Writer::ffmpeg,
          .muxer = muxer,
          .codec = codec,
          .holds_video = holds_video};
}

constexpr std::array kContainers{
    Container{".wav", Container::Writer::wav},
    Container{".bwf", Container::Writer::wav},
    Container{".rf64", Container::Writer::wav},
    by_sndfile(".flac", SF_FORMAT_FLAC),
    by_sndfile(".mp3", SF_FORMAT_MPEG, "mp3"),
    by_sndfile(".ogg", SF_FORMAT_OGG, "vorbis"),
    by_sndfile(".oga", SF_FORMAT_OGG, "vorbis"),
    by_sndfile(".opus", SF_FORMAT_OGG, "opus"),
    by_sndfile(".aiff", SF_FORMAT_AIFF),
    by_sndfile(".aif", SF_FORMAT_AIFF),
    by_sndfile(".aifc", SF_FORMAT_AIFF),
    by_sndfile(".au", SF_FORMAT_AU),
    by_sndfile(".caf", SF_FORMAT_CAF),
    by_sndfile(".sph", SF_FORMAT_NIST),
    by_sndfile(".w64", SF_FORMAT_W64),
    by_ffmpeg(".m4a", "ipod", "aac", false),
    by_ffmpeg(".m4b", "ipod", "aac", false),
    by_ffmpeg(".aac", "adts", "aac", false),
    by_ffmpeg(".mka", "matroska", "opus", false),
    by_ffmpeg(".wma", "asf", "wmav2", false),
    by_ffmpeg(".mp4", "mp4", "aac", true),
    by_ffmpeg(".m4v", "mp4", "aac", true),
    by_ffmpeg(".mov", "mov", "aac", true),
    by_ffmpeg(".3gp", "3gp", "aac", true),
    by_ffmpeg(".webm", "webm", "opus", true),
    by_ffmpeg(".mkv", "matroska", "opus", true),
};

}  // namespace

const Container* find_container(const std::filesystem::path& path) {
  const auto* container = std::ranges::find(kContainers, extension_of(path), &Container::extension);
  return container == kContainers.end() ? nullptr : container;
}

std::string container_extensions() {
  std::string list;
  for (const Container& container : kContainers) list.append(list.empty() ? "" : " ").append(container.extension);
  return list;
}

}  // namespace quell
