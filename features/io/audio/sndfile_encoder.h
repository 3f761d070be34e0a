#pragma once

#include <memory>

#include "base/reporter.h"
#include "features/io/audio/coders.h"
#include "features/io/audio/containers.h"

namespace quell {

/// Writes through libsndfile, at the nearest sample type and rate that the container takes.
std::unique_ptr<AudioEncoder> create_with_sndfile(const std::filesystem::path& path, const Container& container,
                                                  const AudioFormat& format, Reporter& reporter);

}  // namespace quell
