#pragma once

#include <cuda_runtime.h>
#include <curand_philox4x32_x.h>

#include "gpu/kernels/values.cuh"
#include "gpu/tune.h"
#include "nnet/train/training_backend.h"

// What happens to the values of a product, a group at a time. The element-wise kernels read those values from memory
// and the fused products from their accumulators, so both paths share this code.
//
// Each epilogue has three parts. `constants` loads what all rows share. `fetch` loads what one group needs, so that a
// thread can have `kInFlight` groups on their way before `finish` uses the first.

namespace quell::gpu {

__device__ inline void drop(const Dropout& dropout, int64_t step, int row, int col,
                            Group<float, Dropout::kGroup>& group) {
  const RandomBlock counter = dropout.counter(step, row, col);
  const uint4 bits =
      curand_Philox4x32_10({counter.x, counter.y, counter.z, counter.w},
                           {static_cast<uint32_t>(dropout.seed), static_cast<uint32_t>(dropout.seed >> 32)});
  dropout.apply({bits.x, bits.y, bits.z, bits.w}, group.values);
}

/// Bias, activation and dropout.
struct ActivateEpilogue {
  static constexpr int kWidth = Dropout::kGroup;
  static constexpr int kInFlight = 2;
  struct Constants {
    Group<float, kWidth> bias;
    int64_t step;
  };
  struct Fetched {};

  TensorView result;
  TensorView bias;
  Activation activation;
  Dropout dropout;

  __device__ void prefetch(int, int) const {}
  __device__ Constants constants(int col) const {
    return {group_at<float, kWidth>(bias, 0, col), dropout.is_on() ? *dropout.step : 0};
  }

  __device__ Fetched fetch(int /*row*/, int /*col*/) const { return {}; }

  __device__ void finish(int row, int col, Group<float, kWidth> group, const Constants& constants, Fetched) const {
    for (int i = 0; i < kWidth; ++i) group[i] += constants.bias[i];
    // Tested once for the group, so that the sigmoids' latencies overlap.
    if (activation == Activation::sigmoid) {
      for (int i = 0; i < kWidth; ++i) group[i] = activated(Activation::sigmoid, group[i]);
    } else if (activation == Activation::relu) {
      for (int i = 0; i < kWidth; ++i) group[i] = activated(Activation::relu, group[i]);
    }
    if (dropout.is_on()) drop(dropout, constants.step, row, col, group);
    store(result, row, col, group);
  }
};

/// The derivative of the same. `Saved` is the type of the saved output's values.
template <class Saved>
struct BackwardEpilogue {
  static constexpr int kWidth = 8;
  static constexpr int kInFlight = 4;
  struct Constants {};
  using Fetched = Group<Saved, kWidth>;

  TensorView result;
  SavedOutput output;

  __device__ void prefetch(int row, int col) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(&group_at<Saved, kWidth>(output.values, row, col)));
  }
  __device__ Constants constants(int /*col*/) const { return {}; }
  __device__ Fetched fetch(int row, int col) const { return group_at<Saved, kWidth>(output.values, row, col); }

  __device__ void finish(int row, int col, Group<float, kWidth> error, Constants, const Fetched& fetched) const {
    const auto saved = widened(fetched);
    for (int i = 0; i < kWidth; ++i) error[i] *= output.dropout.slope_after(output.activation, saved[i]);
    store(result, row, col, error);
  }
};

/// The update by a gradient: masters, moments and the bf16 copy in one pass.
template <OptimiserKind Kind>
struct UpdateEpilogue {
  static constexpr int kWidth = 4;
  static constexpr int kInFlight = Kind == OptimiserKind::sgd ? 4 : 2;
  using Floats = Group<float, kWidth>;
  using Constants = StepRates;
  struct Fetched {
    Floats weights, momentum, square;
  };

  UpdateTarget target;
  UpdateRule rule;
  int streaming = 1;

  __device__ void prefetch(int row, int col) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(target.weights.floats(row) + col));
    asm volatile("prefetch.global.L2 [%0];" ::"l"(target.momentum.floats(row) + col));
  }

  __device__ Constants constants(int /*col*/) const { return *rule.rates; }

  __device__ Fetched fetch(int row, int col) const {
    return {load_once(target.weights, row, col), load_once(target.momentum, row, col),
            Kind == OptimiserKind::adamw ? load_once(target.square, row, col) : Floats{}};
  }

  __device__ void finish(int row, int col, Floats gradient, const StepRates& now, Fetched state) const {
    for (int i = 0; i < kWidth; ++i) {
      if constexpr (Kind == OptimiserKind::sgd) {
        rule.sgd(now, gradient[i], state.weights[i], state.momentum[i]);
      } else {
        rule.adamw(now, gradient[i], state.weights[i], state.momentum[i], state.square[i]);
      }
    }
    store_once(target.weights, row, col, state.weights);
    store_once(target.momentum, row, col, state.momentum);
    if constexpr (Kind == OptimiserKind::adamw) store_once(target.square, row, col, state.square);
    if (target.rounded.data != nullptr) store(target.rounded, row, col, state.weights);
  }

  // Masters and moments are touched once a step. Marked as streaming, they leave the cache to the bf16 copies.
  __device__ Floats load_once(const TensorView& tensor, int row, int col) const {
    const auto* at = reinterpret_cast<const float4*>(tensor.floats(row) + col);
    const float4 group = streaming & 1 ? __ldcs(at) : __ldcg(at);
    return {{group.x, group.y, group.z, group.w}};
  }

  __device__ void store_once(const TensorView& tensor, int row, int col, Floats group) const {
    auto* at = reinterpret_cast<float4*>(tensor.floats(row) + col);
    if (streaming & 2)
      __stcs(at, {group[0], group[1], group[2], group[3]});
    else
      __stcg(at, {group[0], group[1], group[2], group[3]});
  }
};

/// Calls `run` with the epilogue for the rule's kind.
template <class Run>
void with_update_epilogue(const UpdateTarget& target, const UpdateRule& rule, Run run) {
  if (rule.kind == OptimiserKind::sgd) {
    run(UpdateEpilogue<OptimiserKind::sgd>{target, rule, tune("T_STREAM", 3)});
  } else {
    run(UpdateEpilogue<OptimiserKind::adamw>{target, rule, tune("T_STREAM", 3)});
  }
}

}  // namespace quell::gpu
