#pragma once

#include <filesystem>
#include <vector>

#include "base/reporter.h"
#include "io/excerpt.h"
#include "io/sample_store.h"

namespace quell {

template <class Samples>
struct Mono {
  int rate = 0;
  Samples samples;
};
using MonoAudio = Mono<std::vector<float>>;

/// A whole recording as the mean of its channels, or as the first if they cancel. Resampled to `rate` unless that is 0.
MonoAudio read_mono(const std::filesystem::path& path, Reporter& reporter, int rate = 0, const Excerpt& part = {});
/// The same in constant memory.
Mono<SampleStore> store_mono(const std::filesystem::path& path, Reporter& reporter, int rate, const Excerpt& part);

/// Writes one channel with 16 bits a sample.
void write_mono(const std::filesystem::path& path, const MonoAudio& audio, Reporter& reporter);

/// The same as a WAV file in memory.
std::string wav_bytes(const MonoAudio& audio);

}  // namespace quell
