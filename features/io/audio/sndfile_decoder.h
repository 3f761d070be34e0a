#pragma once

#include <memory>
#include <string>

#include "base/reporter.h"
#include "features/io/audio/audio_input.h"
#include "features/io/audio/coders.h"

namespace quell {

/// Reads a file through libsndfile. Null if that refuses it, with the reason in `refusal`.
std::unique_ptr<AudioDecoder> open_with_sndfile(AudioInput input, Reporter& reporter, std::string& refusal);

}  // namespace quell
