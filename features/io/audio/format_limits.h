#pragma once

#include "base/error.h"
#include "features/io/audio_format.h"

namespace quell {

/// Refuses a rate or a channel count that no real recording has, before anything is sized by it.
inline void check_limits(const std::filesystem::path& name, const AudioFormat& format) {
  if (format.rate < kMinAudioRate || format.rate > kMaxAudioRate)
    throw FileError(name, "a rate of {} Hz is outside the limits of {} to {}", format.rate, kMinAudioRate,
                    kMaxAudioRate);
  if (format.channels < 1 || format.channels > kMaxAudioChannels)
    throw FileError(name, "{} channels are outside the limits of 1 to {}", format.channels, kMaxAudioChannels);
}

}  // namespace quell
