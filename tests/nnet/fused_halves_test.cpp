#include <cmath>
#include <deque>

#include "tests/support/device_test.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

constexpr int kWidth = 64;

/// One half's weights, activations and gradients, with the same values in either precision.
class HalfRun {
 public:
  HalfRun(TrainingBackend& backend, ClipShape shape, Precision precision)
      : backend_(backend), shape_(shape), precision_(precision) {}

  /// These give y, dx and each gradient.
  std::vector<Reference> time_half(int dilation, bool fused) {
    const TimeHalf half{
        vector(1, kWidth),     matrix(2 * kWidth, kWidth), vector(1, 2 * kWidth), vector(kTaps, 2 * kWidth),
        vector(1, 2 * kWidth), matrix(kWidth, 2 * kWidth), vector(1, kWidth),     dilation};
    const TimeHalf gradients{like(half.norm),     like(half.in_weights),  like(half.in_bias), like(half.taps),
                             like(half.tap_bias), like(half.out_weights), like(half.out_bias)};
    if (fused) {
      backend_.time_half(errors_.x, half, shape_, {}, scratch_, y_);
      backend_.time_half_backward(errors_, half, shape_, scratch_, gradients);
    } else {
      backend_.Backend::time_half(errors_.x, half, shape_, {}, scratch_, y_);
      backend_.TrainingBackend::time_half_backward(errors_, half, shape_, scratch_, gradients);
    }
    return results();
  }

  std::vector<Reference> band_half(bool fused) {
    const BandHalf half{vector(1, kWidth),      matrix(2 * kWidth, kWidth), vector(1, 2 * kWidth),
                        matrix(kBands, kBands), matrix(kWidth, kWidth),     vector(1, kWidth)};
    const BandHalf gradients{like(half.norm), like(half.in_weights),  like(half.in_bias),
                             like(half.mix),  like(half.out_weights), like(half.out_bias)};
    if (fused) {
      backend_.band_half(errors_.x, half, scratch_, y_);
      backend_.band_half_backward(errors_, half, scratch_, gradients);
    } else {
      backend_.Backend::band_half(errors_.x, half, scratch_, y_);
      backend_.TrainingBackend::band_half_backward(errors_, half, scratch_, gradients);
    }
    return results();
  }

 private:
  TensorView keep(Tensor tensor) { return tensors_.emplace_back(std::move(tensor)); }

  /// Multiples of 1/256 up to 1, which bf16 holds exactly.
  TensorView random(int rows, int cols, double deviation, Precision precision) {
    Matrix values = random_matrix(rows, cols, tensors_.size(), deviation);
    for (float& value : values.values()) value = std::clamp(std::round(value * 256), -256.0F, 256.0F) / 256;
    return keep({backend_, values, precision});
  }
  TensorView vector(int rows, int cols) { return random(rows, cols, 0.5, Precision::fp32); }
  TensorView matrix(int rows, int cols) { return random(rows, cols, 1.5 / std::sqrt(cols), precision_); }
  TensorView activations(int cols) { return keep(poisoned_tensor(backend_, shape_.rows(), cols, precision_)); }
  TensorView like(TensorView weights) {
    return gradients_.emplace_back(keep(poisoned_tensor(backend_, weights.rows, weights.cols, Precision::fp32)));
  }

  std::vector<Reference> results() {
    backend_.join();
    std::vector<Reference> found = {reference_of(backend_, y_), reference_of(backend_, errors_.dx)};
    for (const TensorView& gradient : gradients_) found.push_back(reference_of(backend_, gradient));
    return found;
  }

  TrainingBackend& backend_;
  ClipShape shape_;
  Precision precision_;
  std::deque<Tensor> tensors_;
  std::vector<TensorView> gradients_;
  HalfErrors errors_{random(shape_.rows(), kWidth, 0.3, precision_), random(shape_.rows(), kWidth, 0.3, precision_),
                     activations(kWidth)};
  TensorView y_ = activations(kWidth);
  HalfScratch scratch_{activations(kWidth), activations(kWidth), activations(2 * kWidth), activations(2 * kWidth),
                       activations(2 * kWidth)};
};

class FusedHalves : public DeviceTest {
 protected:
  /// Rounding flips a few ReLUs, so single values may be far off. Over a tensor, a fused half must be about as close
  /// to fp32 as the primitives are in the same precision.
  template <class Half>
  void expect_as_close_as_the_primitives(ClipShape shape, Half half) {
    const auto exact = half(HalfRun(backend(), shape, Precision::fp32), false);
    const auto plain = half(HalfRun(backend(), shape, precision()), false);
    const auto fused = half(HalfRun(backend(), shape, precision()), true);
    for (size_t i = 0; i < exact.size(); ++i) {
      const auto error = [&](const Reference& found) {
        return (found - exact[i]).matrix().norm() / exact[i].matrix().norm();
      };
      EXPECT_LT(error(fused[i]), std::min(1.5 * error(plain[i]) + tolerance(), 0.1))
          << "result " << i << " of " << shape.clips << " clips of " << shape.frames << " frames";
    }
  }
};
QUELL_TEST_ON(FusedHalves, DeviceCase{"cuda", Precision::bf16});

// The last shape of each gives a warpgroup several tasks.
TEST_P(FusedHalves, TimeHalvesMatchThePrimitivesBothWays) {
  for (const auto& [clips, frames, dilation] :
       {std::array{5, 3, 1}, {2, 64, 2}, {1, 129, 32}, {1, 257, 16}, {17, 66, 4}}) {
    expect_as_close_as_the_primitives({clips, frames},
                                      [&](HalfRun&& run, bool fused) { return run.time_half(dilation, fused); });
  }
}

TEST_P(FusedHalves, BandHalvesMatchThePrimitivesBothWays) {
  for (const ClipShape shape : {ClipShape{1, 1}, {1, 129}, {17, 67}}) {
    expect_as_close_as_the_primitives(shape, [](HalfRun&& run, bool fused) { return run.band_half(fused); });
  }
}

// This calls no library's kernel, so it is also the case that racecheck gets through quickly.
TEST_P(FusedHalves, RepeatToTheBit) {
  const auto expect_the_same_twice = [&](ClipShape shape, auto half) {
    const auto first = half(HalfRun(backend(), shape, precision()));
    const auto second = half(HalfRun(backend(), shape, precision()));
    for (size_t i = 0; i < first.size(); ++i) EXPECT_TRUE((first[i] == second[i]).all()) << "result " << i;
  };
  expect_the_same_twice({17, 66}, [](HalfRun&& run) { return run.time_half(4, true); });
  expect_the_same_twice({17, 67}, [](HalfRun&& run) { return run.band_half(true); });
}

}  // namespace
}  // namespace quell
