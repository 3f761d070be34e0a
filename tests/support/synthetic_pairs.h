#pragma once

#include <filesystem>
#include <vector>

#include "trainer/data/frame_pairs.h"

namespace quell {

struct AudioPair {
  std::vector<float> noisy, clean;
};

/// A second or so of synthetic speech in white noise at about 3 dB.
AudioPair synthetic_pair(int rate, uint64_t seed);

/// The spectra of the pairs with seeds from `first_seed` on, which are also their names.
std::vector<FramePair> synthetic_frame_pairs(const Framing& framing, int count, uint64_t first_seed);

/// The same as WAV files in `folder`/noisy and `folder`/clean.
void write_synthetic_pairs(const std::filesystem::path& folder, int rate, int count, uint64_t first_seed);

/// The power of `clean` over that of the difference, in dB.
double snr_db(std::span<const float> clean, std::span<const float> estimate);

}  // namespace quell
