#pragma once

#include <cuda_runtime.h>
#include <curand_philox4x32_x.h>

#include "gpu/kernels/values.cuh"
#include "trainer/training_backend.h"

// What happens to the values of a product, a group at a time. The element-wise kernels read those values from memory
// and the fused products from their accumulators, so both paths share this code.
//
// A fused product has few warps to hide latency with. So an epilogue comes in phases, each of which `run_epilogue`
// does for several rows before the next: `constants` loads what all rows share, `fetch` what one row needs,
// `transform` computes and `write` stores. `kRows` rows at a time fit in about 64 registers.

namespace quell::gpu {

__device__ inline void drop(const Dropout& dropout, int64_t step, int row, int col,
                            Group<float, Dropout::kGroup>& group) {
  const RandomBlock counter = dropout.counter(step, row, col);
  const uint4 bits =
      curand_Philox4x32_10({counter.x, counter.y, counter.z, counter.w},
                           {static_cast<uint32_t>(dropout.seed), static_cast<uint32_t>(dropout.seed >> 32)});
  dropout.apply({bits.x, bits.y, bits.z, bits.w}, group.values);
}

/// Calls `run` with the activation as a constant, so that it is tested once and not for each value.
template <class Run>
__device__ void with_constant(Activation activation, Run run) {
  if (activation == Activation::sigmoid) {
    run(Activation::sigmoid);
  } else if (activation == Activation::relu) {
    run(Activation::relu);
  } else {
    run(Activation::linear);
  }
}

/// One row's group on its way through an epilogue.
template <class Epilogue>
struct Item {
  int row;
  Group<float, Epilogue::kWidth> values;
  typename Epilogue::Fetched fetched;
};

/// Runs an epilogue on the group at `col` of up to `Rows` rows: `first`, then every `step`th before `end`.
/// `read` gives the product's values in a row. Returns the sums over the rows of what the epilogue made of them.
template <int Rows, class Epilogue, class Read>
__device__ Group<float, Epilogue::kWidth> run_epilogue(const Epilogue& epilogue,
                                                       const typename Epilogue::Constants& constants, int first,
                                                       int step, int end, int col, Read read) {
  Item<Epilogue> items[Rows];
  // Rows past the end repeat the first: a branch would keep the rows' instructions from interleaving.
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    items[i].row = first + i * step < end ? first + i * step : first;
    items[i].fetched = epilogue.fetch(items[i].row, col);
  }
#pragma unroll
  for (auto& item : items) item.values = read(item.row);
  epilogue.transform(items, col, constants);
  Group<float, Epilogue::kWidth> sums{};
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    if (first + i * step >= end) break;
    epilogue.write(items[i], col);
    for (int j = 0; j < Epilogue::kWidth; ++j) sums[j] += items[i].values[j];
  }
  return sums;
}

/// Bias, activation and dropout.
struct ActivateEpilogue {
  static constexpr int kWidth = Dropout::kGroup;
  static constexpr int kRows = 2;
  struct Constants {
    Group<float, kWidth> bias;
    int64_t step;
  };
  struct Fetched {};

  TensorView result;
  TensorView bias;
  Activation activation;
  Dropout dropout;

  __device__ Constants constants(int col) const {
    return {group_at<float, kWidth>(bias, 0, col), dropout.is_on() ? *dropout.step : 0};
  }

  __device__ Fetched fetch(int /*row*/, int /*col*/) const { return {}; }

  template <int Rows>
  __device__ void transform(Item<ActivateEpilogue> (&items)[Rows], int col, const Constants& constants) const {
    with_constant(activation, [&](Activation kind) {
#pragma unroll
      for (auto& item : items) {
        for (int i = 0; i < kWidth; ++i) item.values[i] = activated(kind, item.values[i] + constants.bias[i]);
      }
    });
    if (!dropout.is_on()) return;
#pragma unroll
    for (auto& item : items) drop(dropout, constants.step, item.row, col, item.values);
  }

  __device__ void write(const Item<ActivateEpilogue>& item, int col) const {
    store(result, item.row, col, item.values);
  }
};

/// Bias and a residual connection, in bf16.
struct ResidualEpilogue {
  static constexpr int kWidth = 8;
  static constexpr int kRows = 4;
  using Constants = Group<float, kWidth>;
  using Fetched = Group<Bf16, kWidth>;

  TensorView result;
  TensorView bias;
  TensorView residual;

  __device__ Constants constants(int col) const { return group_at<float, kWidth>(bias, 0, col); }
  __device__ Fetched fetch(int row, int col) const { return group_at<Bf16, kWidth>(residual, row, col); }

  template <int Rows>
  __device__ void transform(Item<ResidualEpilogue> (&items)[Rows], int /*col*/, const Constants& biases) const {
#pragma unroll
    for (auto& item : items) {
      for (int i = 0; i < kWidth; ++i) item.values[i] += biases[i] + widened(item.fetched)[i];
    }
  }

  __device__ void write(const Item<ResidualEpilogue>& item, int col) const {
    store(result, item.row, col, item.values);
  }
};

/// The derivative of an ActivateEpilogue. `Saved` is the type of the saved output's values.
template <class Saved>
struct BackwardEpilogue {
  static constexpr int kWidth = 8;
  static constexpr int kRows = 4;
  struct Constants {};
  using Fetched = Group<Saved, kWidth>;

  TensorView result;
  SavedOutput output;

  __device__ Constants constants(int /*col*/) const { return {}; }
  __device__ Fetched fetch(int row, int col) const { return group_at<Saved, kWidth>(output.values, row, col); }

  template <int Rows>
  __device__ void transform(Item<BackwardEpilogue> (&items)[Rows], int /*col*/, Constants /*none*/) const {
    with_constant(output.activation, [&](Activation kind) {
#pragma unroll
      for (auto& item : items) {
        const auto saved = widened(item.fetched);
        for (int i = 0; i < kWidth; ++i) item.values[i] *= output.dropout.derivative_after(kind, saved[i]);
      }
    });
  }

  __device__ void write(const Item<BackwardEpilogue>& item, int col) const {
    store(result, item.row, col, item.values);
  }
};

/// The update by a gradient: masters, moments and the bf16 copy in one pass.
template <OptimiserKind Kind>
struct UpdateEpilogue {
  static constexpr int kWidth = 4;
  static constexpr int kRows = Kind == OptimiserKind::sgd ? 4 : 2;
  using Floats = Group<float, kWidth>;
  using Constants = StepRates;
  struct Fetched {
    Floats weights, momentum, square;
  };

  UpdateTarget target;
  UpdateRule rule;

  __device__ Constants constants(int /*col*/) const { return *rule.rates; }

  __device__ Fetched fetch(int row, int col) const {
    return {group_at<float, kWidth>(target.weights, row, col), group_at<float, kWidth>(target.momentum, row, col),
            Kind == OptimiserKind::adamw ? group_at<float, kWidth>(target.square, row, col) : Floats{}};
  }

  template <int Rows>
  __device__ void transform(Item<UpdateEpilogue> (&items)[Rows], int /*col*/, const StepRates& now) const {
#pragma unroll
    for (auto& [row, gradient, state] : items) {
      for (int i = 0; i < kWidth; ++i) {
        if constexpr (Kind == OptimiserKind::sgd) {
          rule.sgd(now, gradient[i], state.weights[i], state.momentum[i]);
        } else {
          rule.adamw(now, gradient[i], state.weights[i], state.momentum[i], state.square[i]);
        }
      }
    }
  }

  __device__ void write(const Item<UpdateEpilogue>& item, int col) const {
    const auto& [row, gradient, state] = item;
    group_at<float, kWidth>(target.weights, row, col) = state.weights;
    group_at<float, kWidth>(target.momentum, row, col) = state.momentum;
    if constexpr (Kind == OptimiserKind::adamw) group_at<float, kWidth>(target.square, row, col) = state.square;
    if (target.rounded.data != nullptr) store(target.rounded, row, col, state.weights);
  }
};

/// Calls `run` with the epilogue for the rule's kind.
template <class Run>
void with_update_epilogue(const UpdateTarget& target, const UpdateRule& rule, Run run) {
  if (rule.kind == OptimiserKind::sgd) {
    run(UpdateEpilogue<OptimiserKind::sgd>{target, rule});
  } else {
    run(UpdateEpilogue<OptimiserKind::adamw>{target, rule});
  }
}

}  // namespace quell::gpu
