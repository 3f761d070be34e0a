#pragma once

#include "io/libav/libav.h"

namespace quell {

// What a file holds besides one sound track, so that an output that lacks any of it can say so.

/// Fills in the tags and the contents of `format`, which is that of `sound`.
void list_contents(const MediaFile& file, const AVStream* sound, AudioFormat& format);

/// Adds the chunks and blocks that hold a user's work, and that libav does not read. `container` is by libav's name.
void list_unread_contents(AudioInput& input, std::string_view container, AudioFormat& format);

}  // namespace quell
