// A warp takes a task.
#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/kernels.h"
#include "gpu/kernels/values.cuh"
#include "trainer/team_job.h"

namespace quell::gpu {

namespace {

constexpr int kWarps = 4;

struct WarpTeam {
  template <class Function>
  __device__ void for_each(int count, const Function& function) const {
#pragma unroll 1
    for (int index = threadIdx.x; index < count; index += kWarp) function(index);
    __syncwarp();
  }

  template <class Function>
  __device__ void for_each_batch(int count, const Function& function) const {
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += IndexBatch::kSize * kWarp)
      function(IndexBatch{first, kWarp, count});
    __syncwarp();
  }

  template <class Function>
  __device__ float sum(int count, const Function& function) const {
    float own = 0;
#pragma unroll 8
    for (int index = threadIdx.x; index < count; index += kWarp) own += function(index);
    __syncwarp();
    return total(own);
  }

  __device__ static float total(float own) { return warp_sum(own); }
  __device__ float* scratch() const { return shared; }

  __device__ static void put(const TensorView& tensor, int row, int col, float first, float second) {
    store<2>(tensor, row, col, {first, second});
  }

  float* shared;
};

template <class Job>
__global__ void __launch_bounds__(kWarps* kWarp, 8) team_kernel(const __grid_constant__ Job job, int tasks) {
  __builtin_assume(threadIdx.x < kWarp);
  __shared__ float scratch[kWarps][kWarp];
  await_earlier_kernels();
  const int task = blockIdx.x * kWarps + threadIdx.y;
  if (task < tasks) job(WarpTeam{scratch[threadIdx.y]}, task);
}

template <class Job>
void run_tasks(const Queue& queue, const Job& job) {
  launch(queue, team_kernel<Job>, {dim3(divide_up(job.tasks(), kWarps)), dim3(kWarp, kWarps)}, job, job.tasks());
}

}  // namespace

void run(const Queue& queue, const TeamJob& job) {
  std::visit([&](const auto& kind) { run_tasks(queue, kind); }, job.kind);
}

}  // namespace quell::gpu
