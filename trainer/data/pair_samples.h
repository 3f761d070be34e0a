#pragma once

#include <optional>
#include <vector>

#include "io/pairing.h"
#include "trainer/task_context.h"

namespace quell {

/// A recording with and without noise, equally long.
struct PairSamples {
  std::string name;
  std::vector<float> noisy, clean;

  /// Lines up a noisy side that is `lag` samples late, or early if that is negative, and keeps what the two share.
  void align(int64_t lag);

  friend int64_t length_of(const PairSamples& pair) { return std::ssize(pair.clean); }
  friend PairSamples part_of(const PairSamples& pair, Segment range) {
    const auto cut = [&](const std::vector<float>& side) {
      return std::vector(side.begin() + range.first, side.begin() + range.first + range.count);
    };
    return {pair.name, cut(pair.noisy), cut(pair.clean)};
  }
};

/// Reads both files of a pair as one channel.
struct PairReader {
  int rate = 0;
  bool checks = false;
  int64_t lag = 0;  ///< Of all noisy files.

  /// Names a pair that is silent or fails the check, and gives it no samples.
  PairSamples read(const SourcePair& files, Reporter& reporter) const;
};

/// Two sources of audio or of feature files, paired.
struct PairFiles {
  std::filesystem::path source;  ///< The clean one.
  std::vector<SourcePair> pairs;
  PairReader reader;

  /// Whether all are recordings, and can be read more than once.
  bool are_audio_files() const;
};

/// With `checks`, it looks at a sample of the recordings, mends a constant shift, and throws an Error if they are not
/// what they should be.
PairFiles open_pair_files(TaskContext& context, const std::filesystem::path& noisy, const std::filesystem::path& clean,
                          int rate, bool checks);

void warn_of_silence(const std::filesystem::path& path, Reporter& reporter);

/// The samples at `rate` that each recording claims to have, and at least 1. Only one that makes no claim is decoded.
/// The ranks share the work.
std::vector<int64_t> claimed_lengths(TaskContext& context, std::span<const SourceFile> files, int rate);

/// One of the files that is a pipe, or an empty path.
std::filesystem::path find_pipe(std::span<const std::filesystem::path> files);
std::filesystem::path find_pipe(std::span<const SourcePair> pairs);

}  // namespace quell
