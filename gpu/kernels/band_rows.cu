#include <algorithm>

#include "gpu/kernels/band.h"
#include "gpu/kernels/frame_tile.cuh"

// Each operation here is called with a row and the first column of a group, which may lie past the last column.

namespace quell::gpu {
namespace {

template <class Operation>
__global__ void for_each_kernel(int frames, Operation operation) {
  await_earlier_kernels();
  for (int frame = blockIdx.x; frame < frames; frame += gridDim.x) {
    operation(frame * kBands + band_in_tile(), blockIdx.y * kTileCols + col_in_tile());
  }
}

template <class Operation>
void for_each(const Queue& queue, const TensorView& tensor, const Operation& operation) {
  const int frames = tensor.rows / kBands;
  const dim3 blocks(std::min(frames, 16 * queue.card.multiprocessors), divide_up(tensor.cols, kTileCols));
  launch(queue, for_each_kernel<Operation>, {blocks, kTileThreads}, frames, operation);
}

template <class Term>
__global__ void sum_kernel(int frames, Term term, void* workspace, TensorView sums) {
  await_earlier_kernels();
  const int col = blockIdx.y * kTileCols + col_in_tile();
  Floats total{};
#pragma unroll 4
  for (int frame = blockIdx.x; frame < frames; frame += gridDim.x) {
    const Floats values = term(frame * kBands + band_in_tile(), col);
    for (int i = 0; i < kGroupWidth; ++i) total[i] += values[i];
  }
  if (sums.rows == 1) {
    for (int i = 0; i < kGroupWidth; ++i) total[i] = block_sum(total[i], kTileGroups);
  }
  if (band_in_tile() < sums.rows && col < sums.cols) store(part_of_block(workspace, sums), band_in_tile(), col, total);
}

/// Adds up what `term` gives for the groups of `rows` rows: for each band, or for all if `sums` has one row.
template <class Term>
void sum(const Queue& queue, int rows, const Term& term, TensorView sums) {
  const int parts = parts_for(queue, rows / kBands, sums);
  launch(queue, sum_kernel<Term>, {dim3(parts, divide_up(sums.cols, kTileCols)), kTileThreads}, rows / kBands, term,
         queue.workspace, sums);
  add_parts(queue, parts, sums);
}

__device__ void add_product(Floats& total, const Floats& a, const Floats& b) {
  for (int i = 0; i < kGroupWidth; ++i) total[i] += a[i] * b[i];
}

struct Value {
  TensorView x;

  __device__ Floats operator()(int row, int col) const { return load_or_zero(x, row, col); }
};

struct AddRows {
  TensorView addend, y;

  __device__ void operator()(int row, int col) const {
    if (col >= y.cols) return;
    Floats total = load<kGroupWidth>(y, row, col);
    const Floats more = load<kGroupWidth>(addend, row % addend.rows, col);
    for (int i = 0; i < kGroupWidth; ++i) total[i] += more[i];
    store(y, row, col, total);
  }
};

struct Norm {
  TensorView x, gain, y;

  __device__ void operator()(int row, int col) const {
    Floats values = load_or_zero(x, row, col);
    float squares = 0;
    for (int at = col_in_tile(); at < x.cols; at += kTileCols) {
      const Floats seen = at == col ? values : load<kGroupWidth>(x, row, at);
      for (int i = 0; i < kGroupWidth; ++i) squares += seen[i] * seen[i];
    }
    const float factor = norm_factor(sum_along_row(squares) / static_cast<float>(x.cols));
    if (col >= x.cols) return;
    const Floats gains = group_at<float, kGroupWidth>(gain, 0, col);
    for (int i = 0; i < kGroupWidth; ++i) values[i] *= factor * gains[i];
    store(y, row, col, values);
  }
};

/// Writes the input's error, and gives the terms of the gain's gradient.
struct NormBackward {
  HalfErrors errors;
  TensorView gain;

  __device__ Floats operator()(int row, int col) const {
    const Floats x = load_or_zero(errors.x, row, col);
    const Floats dy = load_or_zero(errors.dy, row, col);
    float squares = 0;
    float along_x = 0;
    for (int at = col_in_tile(); at < gain.cols; at += kTileCols) {
      const Floats seen = at == col ? x : load<kGroupWidth>(errors.x, row, at);
      const Floats error = at == col ? dy : load<kGroupWidth>(errors.dy, row, at);
      const Floats gains = group_at<float, kGroupWidth>(gain, 0, at);
      for (int i = 0; i < kGroupWidth; ++i) {
        squares += seen[i] * seen[i];
        along_x += seen[i] * error[i] * gains[i];
      }
    }
    const float factor = norm_factor(sum_along_row(squares) / static_cast<float>(gain.cols));
    along_x = sum_along_row(along_x) * factor * factor / static_cast<float>(gain.cols);
    if (col >= gain.cols) return {};
    const Floats gains = group_at<float, kGroupWidth>(gain, 0, col);
    Floats dx;
    Floats terms;
    for (int i = 0; i < kGroupWidth; ++i) {
      dx[i] = factor * (dy[i] * gains[i] - along_x * x[i]);
      terms[i] = factor * dy[i] * x[i];
    }
    store(errors.dx, row, col, dx);
    return terms;
  }
};

struct Taps {
  TensorView hidden;
  TimeHalf half;
  ClipShape shape;
  TimeHistory history;
  TensorView result;

  __device__ void operator()(int row, int col) const {
    if (col >= hidden.cols) return;
    const int frame = row / kBands;
    Floats total = load<kGroupWidth>(half.tap_bias, 0, col);
    for (int tap = 0; tap < kTaps; ++tap) {
      const int time = frame % shape.frames - half.lag(tap);
      if (time < 0 && history.hidden.data == nullptr) continue;
      const Floats past =
          time < 0 ? load<kGroupWidth>(history.hidden,
                                       history.row(half.reach(), frame / shape.frames, time, row % kBands), col)
                   : load<kGroupWidth>(hidden, row - half.lag(tap) * kBands, col);
      add_product(total, past, load<kGroupWidth>(half.taps, tap, col));
    }
    for (int i = 0; i < kGroupWidth; ++i) total[i] = activated(Activation::relu, total[i]);
    store(result, row, col, total);
  }
};

struct KeepHistory {
  TensorView hidden;
  int reach;
  ClipShape shape;
  TimeHistory history;

  __device__ void operator()(int row, int col) const {
    const int time = row / kBands % shape.frames;
    if (col >= hidden.cols || time < shape.frames - reach) return;
    store(history.hidden, history.row(reach, row / kBands / shape.frames, time, row % kBands), col,
          load<kGroupWidth>(hidden, row, col));
  }
};

/// The error of the frame that a row reaches through a tap.
__device__ Floats later_error(const TensorView& dy, int frames, int lag, int row, int col) {
  return row / kBands % frames + lag < frames ? load_or_zero(dy, row + lag * kBands, col) : Floats{};
}

struct TapsBackward {
  HalfErrors errors;
  TimeHalf half;
  int frames;

  __device__ void operator()(int row, int col) const {
    if (col >= errors.dx.cols) return;
    Floats total{};
    for (int tap = 0; tap < kTaps; ++tap) {
      add_product(total, later_error(errors.dy, frames, half.lag(tap), row, col),
                  load<kGroupWidth>(half.taps, tap, col));
    }
    store(errors.dx, row, col, total);
  }
};

struct TapGradient {
  HalfErrors errors;
  int frames, lag;

  __device__ Floats operator()(int row, int col) const {
    Floats terms{};
    add_product(terms, later_error(errors.dy, frames, lag, row, col), load_or_zero(errors.x, row, col));
    return terms;
  }
};

}  // namespace

void add_rows(const Queue& queue, TensorView addend, TensorView y) { for_each(queue, y, AddRows{addend, y}); }

void band_sums(const Queue& queue, TensorView x, TensorView sums) { sum(queue, x.rows, Value{x}, sums); }

void rms_norm(const Queue& queue, TensorView x, TensorView gain, TensorView y) { for_each(queue, x, Norm{x, gain, y}); }

void rms_norm_backward(const Queue& queue, const HalfErrors& errors, TensorView gain, TensorView gain_gradient) {
  sum(queue, errors.x.rows, NormBackward{errors, gain}, gain_gradient);
}

void apply_taps(const Queue& queue, TensorView hidden, const TimeHalf& half, ClipShape shape,
                const TimeHistory& history, TensorView result) {
  for_each(queue, hidden, Taps{hidden, half, shape, history, result});
  if (history.hidden.data != nullptr) for_each(queue, hidden, KeepHistory{hidden, half.reach(), shape, history});
}

void taps_backward(const Queue& queue, const HalfErrors& errors, const TimeHalf& half, ClipShape shape,
                   TensorView taps_gradient) {
  for_each(queue, errors.dx, TapsBackward{errors, half, shape.frames});
  for (int tap = 0; tap < kTaps; ++tap) {
    sum(queue, shape.rows(), TapGradient{errors, shape.frames, half.lag(tap)},
        taps_gradient.rows_from(tap).first_rows(1));
  }
}

}  // namespace quell::gpu
