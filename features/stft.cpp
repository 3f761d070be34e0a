#include "features/stft.h"

#include <algorithm>

namespace quell {

FrameTransform::FrameTransform(const Framing& framing)
    : fft_(framing.frame),
      analysis_window_(framing.analysis_window()),
      synthesis_window_(framing.synthesis_window()),
      windowed_(framing.frame) {
  for (float& weight : synthesis_window_) weight /= static_cast<float>(framing.frame);
}

void FrameTransform::analyse(std::span<const float> frame, std::span<Complex> spectrum) {
  std::transform(frame.begin(), frame.end(), analysis_window_.begin(), windowed_.begin(), std::multiplies());
  fft_.forward(windowed_, spectrum);
}

void FrameTransform::synthesise(std::span<const Complex> spectrum, std::span<float> frame) {
  fft_.inverse(spectrum, windowed_);
  std::transform(windowed_.begin(), windowed_.end(), synthesis_window_.begin(), frame.begin(), std::multiplies());
}

void for_each_spectrum(std::span<const float> samples, const Framing& framing,
                       const std::function<void(int64_t, std::span<const Complex>)>& visit) {
  FrameTransform transform(framing);
  std::vector<float> frame(framing.frame);
  std::vector<Complex> spectrum(framing.bins());
  const int64_t frames = framing.frame_count(std::ssize(samples));
  for (int64_t index = 0; index < frames; ++index) {
    const auto hop = samples.first(std::min<size_t>(framing.hop, samples.size()));
    samples = samples.subspan(hop.size());
    const auto newest = std::shift_left(frame.begin(), frame.end(), framing.hop);
    std::fill(std::ranges::copy(hop, newest).out, frame.end(), 0.0F);
    transform.analyse(frame, spectrum);
    visit(index, spectrum);
  }
}

}  // namespace quell
