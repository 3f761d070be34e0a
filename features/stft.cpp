#include "features/stft.h"

#include <algorithm>

namespace quell {

Analyser::Analyser(const Framing& framing)
    : hop_(framing.hop),
      fft_(framing.frame),
      window_(framing.analysis_window()),
      frame_(framing.frame),
      windowed_(framing.frame) {}

void Analyser::analyse(std::span<const float> samples, std::span<Complex> spectrum) {
  const auto newest = std::shift_left(frame_.begin(), frame_.end(), hop_);
  std::fill(std::ranges::copy(samples, newest).out, frame_.end(), 0.0F);
  std::ranges::transform(frame_, window_, windowed_.begin(), std::multiplies());
  fft_.forward(windowed_, spectrum);
}

Synthesiser::Synthesiser(const Framing& framing)
    : hop_(framing.hop),
      fft_(framing.frame),
      window_(framing.synthesis_window()),
      frame_(framing.frame),
      sum_(framing.frame) {
  for (float& weight : window_) weight /= static_cast<float>(framing.frame);
}

void Synthesiser::synthesise(std::span<const Complex> spectrum, std::span<float> samples) {
  fft_.inverse(spectrum, frame_);
  for (size_t i = 0; i < sum_.size(); ++i) sum_[i] += frame_[i] * window_[i];
  std::copy_n(sum_.begin(), hop_, samples.begin());
  std::fill(std::shift_left(sum_.begin(), sum_.end(), hop_), sum_.end(), 0.0F);
}

void for_each_spectrum(std::span<const float> samples, const Framing& framing,
                       const std::function<void(int64_t, std::span<const Complex>)>& visit) {
  Analyser analyser(framing);
  std::vector<Complex> spectrum(framing.bins());
  const int64_t frames = framing.frame_count(std::ssize(samples));
  for (int64_t frame = 0; frame < frames; ++frame) {
    const auto hop = samples.first(std::min<size_t>(framing.hop, samples.size()));
    samples = samples.subspan(hop.size());
    analyser.analyse(hop, spectrum);
    visit(frame, spectrum);
  }
}

}  // namespace quell
