#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "enhance/denoiser.h"
#include "features/stft.h"

namespace quell {

/// Enhances one stream of interleaved samples at a rate that the denoiser takes, in memory that does not grow with its
/// length. The output lines up with the input sample for sample, and does not depend on the sizes of the blocks.
class Enhancer {
 public:
  /// Is shown the enhanced log power spectrum of each frame.
  using SpectrumListener = std::function<void(std::span<const float>)>;

  Enhancer(const Denoiser& denoiser, Backend& backend, int rate, int channels, SpectrumListener listener = {});

  /// Appends to `output` the samples that `input` completes.
  void process(std::span<const float> input, std::vector<float>& output);
  /// Ends the stream and appends the rest, so that as many samples have come out as went in.
  void finish(std::vector<float>& output);

 private:
  void analyse_hop();
  void enhance_waiting_frames(size_t first_new, bool is_last, std::vector<float>& output);
  void synthesise_frame(std::span<Complex> spectra, std::vector<float>& output);

  Framing framing_;
  int channels_;
  SpectrumListener listener_;
  std::unique_ptr<GainEstimator> estimator_;
  std::vector<Analyser> analysers_;
  std::vector<Synthesiser> synthesisers_;

  Matrix hop_in_, hop_out_;       ///< One row for each channel.
  std::vector<Complex> waiting_;  ///< The spectra whose gains have not come yet.
  std::vector<Complex> gains_;
  std::vector<float> log_powers_;
  int64_t samples_in_ = 0;
  int64_t frames_in_ = 0;
  int64_t position_out_;  ///< Where in the stream the next synthesised hop starts; before its start at first.
};

}  // namespace quell
