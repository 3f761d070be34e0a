#include "features/framing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/arithmetic.h"
#include "base/error.h"
#include "features/fft.h"

namespace quell {

namespace {

Framing lasting(double seconds, int rate, WindowShape window) {
  constexpr int kShortest = 4;
  const double longest = std::max(rate * seconds * 33 / 32, kShortest + 1.0);
  auto least = std::max(static_cast<int>(std::lround(rate * seconds)), kShortest);
  // At a few unusual rates the next fast size is too long a delay, and the one before it serves.
  while (RealFft::next_fast_size(least) >= longest) --least;
  const int frame = RealFft::next_fast_size(least);
  return {rate, frame, frame / 2, window};
}

}  // namespace

Framing Framing::standard(int rate, WindowShape window) { return lasting(0.032, rate, window); }

Framing Framing::at_rate(int other_rate) const {
  return other_rate == rate ? *this : lasting(static_cast<double>(frame) / rate, other_rate, window);
}

int Framing::bins_in(double hertz) const { return static_cast<int>(std::lround(hertz * frame / rate)); }

int64_t Framing::frame_count(int64_t samples) const { return samples == 0 ? 0 : divide_up(samples + overlap(), hop); }

std::vector<float> Framing::analysis_window() const {
  using std::numbers::pi;
  std::vector<float> weights(frame);
  for (int i = 0; i < frame; ++i) {
    weights[i] = static_cast<float>(window == WindowShape::hamming ? 0.54 - 0.46 * std::cos(2 * pi * i / (frame - 1))
                                                                   : std::sin(pi * i / frame));
  }
  return weights;
}

std::vector<float> Framing::synthesis_window() const {
  std::vector<float> weights = analysis_window();
  std::vector<double> overlapped(hop);
  for (int i = 0; i < frame; ++i) overlapped[i % hop] += double{weights[i]} * weights[i];
  for (int i = 0; i < frame; ++i) weights[i] = static_cast<float>(weights[i] / overlapped[i % hop]);
  return weights;
}

void Framing::validate() const {
  if (frame % 2 != 0) throw UsageError("frame must be an even number of samples, not {}", frame);
  if (hop > frame / 2) throw UsageError("hop ({}) must be at most half of frame ({})", hop, frame);
}

}  // namespace quell
