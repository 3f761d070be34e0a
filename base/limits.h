#pragma once

#include <cstdint>

// Far above real use, so that a damaged or wrong file is refused before anything is sized by it. See docs/limits.md.

namespace quell {

constexpr int kMinAudioRate = 1000;
constexpr int kMaxAudioRate = 768000;
constexpr int kMaxAudioChannels = 256;
/// Before the samples of a WAV file.
constexpr int kMaxWavChunks = 1024;

constexpr int kMaxFeatureColumns = 1 << 20;
constexpr int kMaxKeyBytes = 4096;
constexpr int kMaxNpyHeaderBytes = 65535;

/// In a list, an index, a norm file or an INI file.
constexpr int kMaxLineBytes = 1 << 20;

constexpr int kMaxJsonDepth = 16;
constexpr int kMaxSafetensorsHeaderMib = 16;
constexpr int kMaxModelMib = 2 << 10;
/// It holds the last weights, the best, and two moments of each.
constexpr int kMaxCheckpointMib = 5 * kMaxModelMib;

constexpr int64_t kMib = 1 << 20;

}  // namespace quell
