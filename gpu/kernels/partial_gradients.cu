#include <stdexcept>

#include "gpu/kernels/block_sum.cuh"
#include "gpu/kernels/partial_gradients.h"
#include "gpu/kernels/values.cuh"

namespace quell::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWidth = 4;
constexpr int kAcross = 8;
constexpr int kValuesPerBlock = kAcross * kWidth;

/// A block adds up one cache line of every term.
__global__ void sum_terms_kernel(const __grid_constant__ PartialGradients::List list) {
  constexpr int kDown = kThreads / kAcross;
  constexpr int kInFlight = 9;  // All of a thread's terms at once, when each multiprocessor has written two.
  const Terms* terms = list.terms;
  int first = blockIdx.x * kValuesPerBlock;
  for (; first >= terms->size(); ++terms) first -= terms->size();
  const int index = first + threadIdx.x % kAcross * kWidth;
  await_earlier_kernels();

  Group<float, kWidth> total{};
  for (int term = threadIdx.x / kAcross; term < terms->count; term += kInFlight * kDown) {
    Group<float, kWidth> groups[kInFlight] = {};
    for (int i = 0; i < kInFlight; ++i) {
      if (term + i * kDown >= terms->count) continue;
      groups[i] = *reinterpret_cast<const Group<float, kWidth>*>(terms->term(term + i * kDown) + index);
    }
    for (const auto& group : groups) {
      for (int i = 0; i < kWidth; ++i) total[i] += group[i];
    }
  }
  for (int i = 0; i < kWidth; ++i) total[i] = block_sum(total[i], kAcross);
  const int col = index % terms->stride();
  if (threadIdx.x < kAcross && col < terms->total.cols) store(terms->total, index / terms->stride(), col, total);
}

}  // namespace

Terms PartialGradients::add(const TensorView& total, int count) {
  const Terms terms{total, static_cast<float*>(queue_.workspace) + used_, count};
  used_ += static_cast<size_t>(count) * terms.size();
  if (list_.count == List::kMost || used_ * sizeof(float) > queue_.workspace_bytes) {
    throw std::length_error("the partial gradients do not fit the workspace");
  }
  return list_.terms[list_.count++] = terms;
}

void PartialGradients::sum() const {
  int values = 0;
  for (int i = 0; i < list_.count; ++i) values += list_.terms[i].size();
  launch(queue_, sum_terms_kernel, {dim3(values / kValuesPerBlock), kThreads}, list_);
}

}  // namespace quell::gpu
