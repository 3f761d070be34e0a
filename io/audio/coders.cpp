#include "io/audio/coders.h"

#include "base/error.h"
#include "base/limits.h"
#include "io/module.h"

namespace quell {

const LibavModule& libav() {
  static const LibavModule* const module =
      load_module<const LibavModule* (*)(const char*)>("libav", "quell_libav_module", RTLD_LAZY);
  return *module;
}

void check_limits(const std::filesystem::path& name, const AudioFormat& format) {
  if (format.rate < kMinAudioRate || format.rate > kMaxAudioRate)
    throw FileError(name, "{} Hz is outside the limits of {} to {}", format.rate, kMinAudioRate, kMaxAudioRate);
  if (format.channels < 1 || format.channels > kMaxAudioChannels)
    throw FileError(name, "{} channels are outside the limits of 1 to {}", format.channels, kMaxAudioChannels);
}

}  // namespace quell
