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

/// A thread's share of the terms, at one place in each.
template <class T>
__device__ Group<float, kWidth> own_total(const Terms& terms, int index) {
  constexpr int kDown = kThreads / kAcross;
  constexpr int kInFlight = 9;  // All of them at once, when each multiprocessor has written two.
  Group<float, kWidth> total{};
  for (int term = threadIdx.x / kAcross; term < terms.count; term += kInFlight * kDown) {
    Group<T, kWidth> groups[kInFlight] = {};
    for (int i = 0; i < kInFlight; ++i) {
      if (term + i * kDown >= terms.count) continue;
      groups[i] = *reinterpret_cast<const Group<T, kWidth>*>(terms.term<T>(term + i * kDown) + index);
    }
    for (const auto& group : groups) {
      const Group<float, kWidth> values = widened(group);
      for (int i = 0; i < kWidth; ++i) total[i] += values[i];
    }
  }
  return total;
}

/// A block adds up the same few values of every term.
__global__ void sum_terms_kernel(const __grid_constant__ PartialGradients::List list) {
  const Terms* terms = list.terms;
  int first = blockIdx.x * kValuesPerBlock;
  for (; first >= terms->size(); ++terms) first -= terms->size();
  const int index = first + threadIdx.x % kAcross * kWidth;
  await_earlier_kernels();

  auto total = terms->precision == Precision::bf16 ? own_total<Bf16>(*terms, index) : own_total<float>(*terms, index);
  for (int i = 0; i < kWidth; ++i) total[i] = block_sum(total[i], kAcross);
  const int col = index % terms->stride();
  if (threadIdx.x < kAcross && col < terms->total.cols) store(terms->total, index / terms->stride(), col, total);
}

}  // namespace

Terms PartialGradients::add(const TensorView& total, int count, Precision precision) {
  const Terms terms{total, static_cast<std::byte*>(queue_.workspace) + used_bytes_, count, precision};
  used_bytes_ += static_cast<size_t>(count) * terms.size() * size_of(precision);
  if (list_.count == List::kMost || used_bytes_ > queue_.workspace_bytes) {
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
