// The band network's backward primitives on the CPU.

#include <algorithm>
#include <vector>

#include "nnet/cpu/eigen_views.h"
#include "nnet/train/cpu/cpu_training_backend.h"

namespace quell {

using cpu::frame_of;
using cpu::FrameArray;
using cpu::row_of;

// The parts are fixed by the shape, so the sum does not depend on the number of threads.
template <class AddFrame>
void CpuTrainingBackend::sum_over_frames(int frames, const TensorView& sums, const AddFrame& add_frame) {
  constexpr int kFramesInPart = 32;
  std::vector<FrameArray> parts(divide_up(frames, kFramesInPart), FrameArray::Zero(sums.rows, sums.cols));
  for_each_index(static_cast<int>(parts.size()), [&](int part) {
    for (int frame = part * kFramesInPart; frame < std::min((part + 1) * kFramesInPart, frames); ++frame) {
      add_frame(frame, parts[part]);
    }
  });
  auto total = cpu::rows_of(sums, 0, sums.rows);
  total.setZero();
  for (const FrameArray& part : parts) total += part;
}

void CpuTrainingBackend::band_sums(TensorView x, TensorView sums) {
  require_shape(sums, sums.rows == 1 ? 1 : kBands, x.cols, "the sums of bands");
  sum_over_frames(x.rows / kBands, sums, [&](int frame, FrameArray& part) {
    for (int band = 0; band < kBands; ++band) part.row(band % sums.rows) += row_of(x, frame * kBands + band);
  });
}

void CpuTrainingBackend::rms_norm_backward(const HalfErrors& errors, TensorView gain, TensorView gain_gradient) {
  errors.require_shapes(errors.x.cols);
  require_shape(gain_gradient, 1, errors.x.cols, "a norm's gradient");
  sum_over_frames(errors.x.rows / kBands, gain_gradient, [&](int frame, FrameArray& part) {
    for (int row = frame * kBands; row < (frame + 1) * kBands; ++row) {
      const auto x = row_of(errors.x, row);
      const auto dy = row_of(errors.dy, row);
      const float factor = norm_factor(x.square().mean());
      const float along_x = (dy * row_of(gain, 0) * x).mean() * factor * factor;
      row_of(errors.dx, row) = factor * (dy * row_of(gain, 0) - along_x * x);
      part.row(0) += factor * dy * x;
    }
  });
}

void CpuTrainingBackend::taps_backward(const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                                       TensorView taps_gradient) {
  require_tap_shapes(errors.x, half, shape, errors.dy);
  errors.require_shapes(errors.x.cols);
  sum_over_frames(shape.all_frames(), taps_gradient, [&](int frame, FrameArray& part) {
    frame_of(errors.dx, frame).setZero();
    for (int tap = 0; tap < kTaps; ++tap) {
      if (frame % shape.frames + half.lag(tap) >= shape.frames) continue;
      for (int row = frame * kBands; row < (frame + 1) * kBands; ++row) {
        const auto later = row_of(errors.dy, row + half.lag(tap) * kBands);
        row_of(errors.dx, row) += later * row_of(half.taps, tap);
        part.row(tap) += later * row_of(errors.x, row);
      }
    }
  });
}

void CpuTrainingBackend::gate_backward(const HalfErrors& errors, TensorView mix, TensorView mix_gradient) {
  require_gate_shapes(errors.x, mix, errors.dy);
  const int width = errors.dy.cols;
  errors.require_shapes(width);
  sum_over_frames(errors.x.rows / kBands, mix_gradient, [&](int frame, FrameArray& part) {
    const auto both = frame_of(errors.x, frame);
    const auto b = both.rightCols(width);
    const auto dy = frame_of(errors.dy, frame);
    auto dx = frame_of(errors.dx, frame);
    thread_local FrameArray sigmoid, opened, mixed_error, product;
    sigmoid = 1 / (1 + (-b).exp());
    opened = b * sigmoid;
    mixed_error = dy * both.leftCols(width);
    product.resize(kBands, width);
    product.matrix().noalias() = frame_of(mix, 0).matrix() * opened.matrix();
    dx.leftCols(width) = dy * (1 + product);
    product.matrix().noalias() = frame_of(mix, 0).matrix().transpose() * mixed_error.matrix();
    dx.rightCols(width) = product * (sigmoid + opened * (1 - sigmoid));
    part.matrix().noalias() += mixed_error.matrix() * opened.matrix().transpose();
  });
}

}  // namespace quell
