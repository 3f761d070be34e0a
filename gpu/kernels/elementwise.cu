#include <algorithm>
#include <bit>

#include "gpu/kernels/epilogues.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/launch.cuh"

namespace quell::gpu {
namespace {

/// Calls `operation` with the row and first column of each group of a tensor, one group to a thread.
template <class Operation>
__global__ void for_each_group_kernel(int rows, int cols, Operation operation) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  const int first_col = (blockIdx.y * blockDim.x + threadIdx.x) * Operation::kWidth;
  await_earlier_kernels();
  if (row >= rows) return;
  for (int col = first_col; col < cols; col += gridDim.y * blockDim.x * Operation::kWidth) operation(row, col);
}

template <class Operation>
void for_each_group(const Queue& queue, const TensorView& tensor, const Operation& operation) {
  constexpr unsigned kThreads = 256;
  constexpr unsigned kMostBlocksAcross = 65535;
  const unsigned groups = divide_up(tensor.cols, Operation::kWidth);
  const unsigned across = std::min<unsigned>(std::bit_ceil(groups), kWarp);
  const unsigned down = kThreads / across;
  const dim3 blocks(divide_up<unsigned>(tensor.rows, down), std::min(divide_up(groups, across), kMostBlocksAcross));
  launch(queue, for_each_group_kernel<Operation>, {blocks, {across, down}}, tensor.rows, tensor.cols, operation);
}

/// An epilogue on values that are in memory.
template <class Epilogue>
struct Apply {
  static constexpr int kWidth = Epilogue::kWidth;
  TensorView values;
  Epilogue epilogue;

  __device__ void operator()(int row, int col) const {
    run_epilogue<1>(epilogue, epilogue.constants(col), row, 1, row + 1, col,
                    [&](int) { return load<kWidth>(values, row, col); });
  }
};

template <class Epilogue>
void apply(const Queue& queue, const TensorView& values, const Epilogue& epilogue) {
  for_each_group(queue, values, Apply<Epilogue>{values, epilogue});
}

struct Convert {
  static constexpr int kWidth = 8;
  TensorView from, to;

  __device__ void operator()(int row, int col) const { store(to, row, col, load<kWidth>(from, row, col)); }
};

__global__ void advance_kernel(Schedule schedule, UpdateRule rule, StepRates* rates, int64_t* step) {
  await_earlier_kernels();
  *rates = rule.rates_at(schedule, (*step)++);
}

}  // namespace

bool has_kernels_for_current_card() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, advance_kernel);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) return false;
  check(status, "cudaFuncGetAttributes");
  return true;
}

void convert(const Queue& queue, TensorView from, TensorView to) { for_each_group(queue, to, Convert{from, to}); }

void activate(const Queue& queue, TensorView x, TensorView bias, Activation activation, const Dropout& dropout) {
  apply(queue, x, ActivateEpilogue{x, bias, activation, dropout});
}

void add_residual(const Queue& queue, TensorView x, TensorView bias, TensorView residual) {
  apply(queue, x, ResidualEpilogue{x, bias, residual});
}

void activate_backward(const Queue& queue, TensorView error, const SavedOutput& output) {
  if (output.values.precision == Precision::fp32) {
    apply(queue, error, BackwardEpilogue<float>{error, output});
  } else {
    apply(queue, error, BackwardEpilogue<Bf16>{error, output});
  }
}

void update(const Queue& queue, const UpdateTarget& target, TensorView gradient, const UpdateRule& rule) {
  with_update_epilogue(target, rule, [&](const auto& epilogue) { apply(queue, gradient, epilogue); });
}

void advance(const Queue& queue, const Schedule& schedule, const UpdateRule& rule, StepRates* rates, int64_t* step) {
  launch(queue, advance_kernel, {1, 1}, schedule, rule, rates, step);
}

}  // namespace quell::gpu
