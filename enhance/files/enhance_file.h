#pragma once

#include <array>
#include <deque>
#include <optional>

#include "enhance/files/enhance_plan.h"
#include "enhance/files/spectra_file.h"
#include "enhance/files/track_enhancer.h"
#include "io/audio_reader.h"

namespace quell {

/// What all the recordings of one call have in common.
struct EnhanceCall {
  const EnhanceOptions& options;
  const Outputs& outputs;
  SpectraFile* spectra = nullptr;
  std::span<std::string> speech_lines;  ///< Of --speech-times, for each recording.
  bool is_one_file = false;
};

/// Streams one recording after another from its reader through the denoiser to its writers.
class FileEnhancer {
 public:
  FileEnhancer(const Denoiser& denoiser, Backend& backend, int threads, const EnhanceCall& call);

  /// `index` is the recording's place among the spectra and the speech times.
  void run(const EnhanceJob& job, int64_t index, Reporter& reporter);

 private:
  /// A piece of one track on its way from the reader to the writers.
  struct Block {
    size_t track = 0;
    bool is_last = false;  ///< Of all tracks.
    double seconds = 0;    ///< How far its track has been read.
    std::vector<float> buffer;
    std::span<const float> input;  ///< The part of `buffer` that was read; empty at the end of the track.
    std::vector<float> output;
    std::vector<float> dry;  ///< The input that lines up with `output`.
  };

  void stream(std::deque<AudioReader>& readers, FunctionRef<void(Block&)> write, bool overlaps);

  const Denoiser& denoiser_;
  Backend& backend_;
  int threads_;
  const EnhanceCall& call_;
  std::deque<TrackEnhancer> tracks_;
  std::array<Block, 3> blocks_;
};

}  // namespace quell
