#pragma once

#include <vector>

#include "io/audio/bytes.h"

namespace quell {

bool is_ogg(AudioInput& input);
/// Where each of the Ogg files ends that were joined into this one.
std::vector<int64_t> find_ogg_ends(AudioInput& input);
/// libav takes the end of a file for the end of its stream, whether or not the last page is whole and says so.
bool is_cut_ogg(AudioInput& input);

}  // namespace quell
