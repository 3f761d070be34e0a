#pragma once

#include <array>
#include <optional>

#include "cli/enhance_plan.h"
#include "cli/spectra_file.h"
#include "enhance/enhancer.h"
#include "features/io/audio_reader.h"

namespace quell {

/// What all the recordings of one call have in common.
struct EnhanceOptions {
  double limit_db = kDefaultLimitDb;
  std::optional<RawFormat> raw;
  std::optional<int> batch;  ///< How many go through the network together.
  SpectraFile* spectra = nullptr;
  bool shows_seconds = false;  ///< Whether progress through the recording is reported.
};

/// Streams one recording after another through a denoiser, resampling around it if the rates differ. The output has
/// the input's length, timing and format. What one recording sets up serves the next, if it is alike.
class FileEnhancer {
 public:
  FileEnhancer(const Denoiser& denoiser, Backend& backend, int threads, const EnhanceOptions& options);

  /// `index` is the recording's place among the spectra.
  void run(const EnhanceJob& job, int64_t index, Reporter& reporter);

 private:
  /// A piece of a recording on its way from the reader to the writers.
  struct Block {
    std::vector<float> room;
    std::span<const float> input;  ///< The part of `room` that was read; empty at the end.
    std::vector<float> output;
    std::vector<float> answered;  ///< The input that lines up with `output`.
  };
  class Detour;
  using Stage = FunctionRef<void(Block&)>;

  void start_stream(int rate, int channels);
  void enhance(Block& block, std::optional<Detour>& detour);
  void stream(AudioReader& reader, Stage enhance, Stage write, bool overlaps);

  const Denoiser& denoiser_;
  Backend& backend_;
  int threads_;
  EnhanceOptions options_;
  std::optional<Enhancer> enhancer_;
  int rate_ = 0, channels_ = 0;  ///< The enhancer's.
  std::array<Block, 3> blocks_;
  std::vector<float> unanswered_;  ///< The input whose output has not come yet.
};

}  // namespace quell
