#include "trainer/device_stft.h"

#include <complex>
#include <numbers>

#include "base/random.h"
#include "nnet/tensor.h"
#include "tests/support/device_test.h"

namespace quell {
namespace {

class Transforms : public DeviceTest {};
QUELL_TEST_IN_FP32(Transforms);

// A GPU has a kernel of its own for each of the first seven, and one for all others.
constexpr int kFrames[] = {128, 256, 384, 512, 1024, 1536, 4096, 6, 64, 320, 706, 960, 2048};

TEST_P(Transforms, MatchTheDefinitionAndUndoEachOther) {
  constexpr int kClips = 2;
  for (const int frame : kFrames) {
    const int hop = frame / 2, length = 19 * hop - 1, frames = 20;
    std::vector<float> window(frame);
    for (int i = 0; i < frame; ++i) window[i] = static_cast<float>(std::sin(std::numbers::pi * i / frame));
    Matrix given(kClips, length);
    Random random(frame, RandomUse::synthetic_data);
    for (float& sample : given.values()) sample = static_cast<float>(random.normal());

    const DeviceStft stft(backend(), window, hop);
    const Tensor samples(backend(), given), spectra(backend(), kClips * frames, frame + 2),
        back(backend(), kClips, length);
    stft.analyse(samples, spectra);
    stft.synthesise(spectra, back);

    const Matrix found = download(backend(), spectra);
    for (int trial = 0; trial < 200; ++trial) {
      const auto row = static_cast<int>(random.below(found.rows()));
      const auto bin = static_cast<int>(trial < 3 ? trial * hop / 2 : random.below(hop + 1));
      std::complex<double> sum;
      for (int i = 0, at = (row % frames - 1) * hop; i < frame; ++i, ++at) {
        if (at >= 0 && at < length)
          sum += std::polar(1.0, -std::numbers::pi * bin * i / hop) * double{given.row(row / frames)[at] * window[i]};
      }
      ASSERT_NEAR(found.row(row)[2 * bin], sum.real(), 1e-5 * std::sqrt(frame)) << frame;
      ASSERT_NEAR(found.row(row)[2 * bin + 1], sum.imag(), 1e-5 * std::sqrt(frame)) << frame;
    }
    const Matrix returned = download(backend(), back);
    for (size_t i = 0; i < given.values().size(); ++i)
      ASSERT_NEAR(returned.values()[i], given.values()[i], 2e-5) << frame;
  }
}

}  // namespace
}  // namespace quell
