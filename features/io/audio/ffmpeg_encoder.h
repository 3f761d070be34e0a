#pragma once

#include <memory>

#include "features/io/audio/coders.h"
#include "features/io/audio/containers.h"

namespace quell {

/// Writes through ffmpeg. Where the container holds video, the picture of `format.source` is copied, in sync.
std::unique_ptr<AudioEncoder> create_with_ffmpeg(const std::filesystem::path& path, const Container& container,
                                                 const AudioFormat& format);

}  // namespace quell
