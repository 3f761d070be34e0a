// The operations that the CPU fuses when their weights are packed, and how their work is shared among threads.

#include <algorithm>

#include "nnet/cpu/band_kernels.h"
#include "nnet/cpu/cpu_backend.h"

namespace quell {
namespace {

template <class Half>
bool is_packed(const Half& half) {
  return half.in_weights.packed != nullptr && half.out_weights.packed != nullptr;
}

void require_half_shapes(const TensorView& x, int frames, const TensorView& norm, const HalfScratch& scratch,
                         const TensorView& y) {
  require_shape(x, frames * kBands, norm.cols, "a half's input");
  require_shape(y, x.rows, x.cols, "a half's output");
  require_shape(scratch.wide, x.rows, 2 * x.cols, "a half's scratch");
}

}  // namespace

DeviceMemory CpuBackend::pack(TensorView weights) {
  using cpu::kPanelWidth;
  if (weights.rows % kPanelWidth != 0) return {};
  DeviceMemory memory = allocate(sizeof(float) * weights.rows * weights.cols);
  auto* next = static_cast<float*>(memory.get());
  for (int first = 0; first < weights.rows; first += kPanelWidth) {
    for (int input = 0; input < weights.cols; ++input) {
      for (int output = first; output < first + kPanelWidth; ++output) *next++ = weights.floats(output)[input];
    }
  }
  return memory;
}

void CpuBackend::dense(TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) {
  if (layer.weights.packed == nullptr || layer.activation != Activation::linear || dropout.is_on() ||
      input.rows % kBands != 0) {
    Backend::dense(input, layer, dropout, output);
    return;
  }
  product_depth(Transposed::nt, input, layer.weights, output);
  require_shape(layer.bias, 1, output.cols, "a bias");
  for_each_frame(input, [&](int frame) { cpu::linear_rows(input, layer, {frame * kBands, kBands}, output); });
}

// A band of a frame depends only on the same band, whole dilations earlier. So a thread takes some bands of the frames
// with certain remainders by the dilation, and goes through them in order without waiting for any other.
void CpuBackend::time_half(TensorView x, const TimeHalf& half, ClipShape shape, const TimeHistory& history,
                           const HalfScratch& scratch, TensorView y) {
  if (!is_packed(half) || history.hidden.data == nullptr) {
    Backend::time_half(x, half, shape, history, scratch, y);
    return;
  }
  require_half_shapes(x, shape.all_frames(), half.norm, scratch, y);
  const int threads = threads_for(shape.all_frames());
  const int chains = std::min({half.dilation, shape.frames, threads});
  int bands = kBands;
  while (bands > cpu::kLeastRows && shape.clips * chains * (kBands / bands) < threads) bands /= 2;
  const int groups = kBands / bands;

  for_each_index(shape.clips * chains * groups, [&](int task) {
    const int band = task % groups * bands;
    const int chain = task / groups % chains;
    const int clip = task / groups / chains;
    const auto row = [&](int frame) { return (clip * shape.frames + frame) * kBands + band; };
    const auto kept = [&](int frame) { return history.row(half.reach(), clip, frame, band); };
    for (int remainder = chain; remainder < half.dilation; remainder += chains) {
      for (int frame = remainder; frame < shape.frames; frame += half.dilation) {
        const cpu::PastRows past{history.hidden, kept(frame - half.lag(1)), kept(frame - half.lag(0))};
        cpu::time_half_rows(x, half, {row(frame), bands, row(chain)}, past, scratch, y);
      }
    }
  });
}

void CpuBackend::band_half(TensorView x, const BandHalf& half, const HalfScratch& scratch, TensorView y) {
  if (!is_packed(half)) {
    Backend::band_half(x, half, scratch, y);
    return;
  }
  const int frames = x.rows / kBands;
  require_half_shapes(x, frames, half.norm, scratch, y);
  const int runs = threads_for(frames);
  for_each_index(runs, [&](int run) {
    for (int frame = frames * run / runs; frame < frames * (run + 1) / runs; ++frame) {
      cpu::band_half_rows(x, half, {frame * kBands, kBands, run * kBands}, scratch, y);
    }
  });
}

int CpuBackend::threads_for(int frames) const {
  constexpr int kWorthAThread = 4;
  return std::min(divide_up(frames, kWorthAThread), pool_.threads());
}

}  // namespace quell
