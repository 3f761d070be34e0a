#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/mono_audio.h"

namespace quell {

/// An HTML figure for each named version of a recording, with its spectrogram and a player that holds the audio.
/// The spectrograms share one scale of colours.
std::string audio_figures(const std::vector<std::pair<std::string, MonoAudio>>& versions);

}  // namespace quell
