#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/mono_audio.h"

namespace quell {

/// The named versions of one recording, none of them empty.
using AudioVersions = std::vector<std::pair<std::string, MonoAudio>>;

/// A row of HTML figures, each with a version's spectrogram and a player that holds its audio. The spectrograms share
/// one scale of colours.
std::string audio_figures(const AudioVersions& versions);

}  // namespace quell
