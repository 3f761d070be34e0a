#pragma once

#include <string>
#include <string_view>

#include "features/io/audio/audio_input.h"
#include "features/io/audio_format.h"

namespace quell {

/// A chunk starts with four letters and its size.
constexpr int kChunkHeaderBytes = 8;

/// A chunk as it stands in a WAV file, padded to an even length.
std::string riff_chunk(std::string_view id, std::string_view bytes);

/// Reads the body of a chunk and its padding. Adds it to `format` if it stays true when the samples change.
void read_wav_metadata(AudioInput& input, const std::string& id, int64_t size, AudioFormat& format);

/// The chunks that hold the tags and other metadata of `format`.
std::string wav_metadata(const AudioFormat& format);

/// Whether a chunk or a tag of this size can still be carried along with `format`.
bool has_room_for_metadata(const AudioFormat& format, int64_t size);

}  // namespace quell
