#include "gpu/fused_layers.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "gpu/fused/hopper/layers.h"
#include "gpu/fused/layers.h"
#include "nnet/graph/layer.h"

namespace quell::gpu {

namespace {

template <class Kernels>
class GatedLayer final : public FusedLayer {
 public:
  struct Memory {
    DeviceMemory states;
    std::shared_ptr<void> scratch;
    fused::SpilledFactors spilled;
  };

  GatedLayer(const Streams& streams, Kernels kernels, Memory memory)
      : streams_(streams), kernels_(kernels), memory_(std::move(memory)) {}

  void forward(const LayerCall& call) override { kernels_.forward(streams_.current(), call); }

  void backward(const LayerCall& call, const LayerGradients& gradients) override {
    kernels_.backward(streams_.current(), call, gradients, memory_.spilled);
  }

 private:
  const Streams& streams_;
  Kernels kernels_;
  Memory memory_;
};

class HopperTaps final : public FusedLayer {
 public:
  HopperTaps(const Streams& streams, int dilation) : streams_(streams), dilation_(dilation) {}

  void forward(const LayerCall& call) override {
    hopper::taps(streams_.current(), call.input, TapsWeights::of(call.parameters, dilation_), call.shape, call.output);
  }

  void backward(const LayerCall& call, const LayerGradients& gradients) override {
    hopper::taps_backward(streams_.current(), {call.input, gradients.output, gradients.input},
                          TapsWeights::of(call.parameters, dilation_), call.shape,
                          TapsWeights::of(gradients.parameters, dilation_));
  }

 private:
  const Streams& streams_;
  int dilation_;
};

int width_of(const FusionRequest& request) { return request.layer.values()[0].cols; }

}  // namespace

Fusion LayerFuser::fuse(const FusionRequest& request) {
  const Layer& layer = request.layer;
  const bool is_recurrence = layer.kind() == "recurrence" || layer.kind() == "backward-recurrence";
  if (!is_recurrence && layer.kind() != "band-gate" && layer.kind() != "taps") return {};
  if (!request.is_training) return {nullptr, "a GPU fuses only in training"};
  if (request.precision != Precision::bf16) return {nullptr, "the precision is not bf16"};
  if (is_recurrence) {
    // A convolution that looks ahead is centred, so it leads a scan in either direction by as much.
    return fuse_with(fused::Recurrence{layer.find<Scan>(), layer.find<Convolution>().taps_ahead}, request);
  }
  if (layer.kind() == "taps") {
    const bool suits_hopper =
        streams_.current().card.is_hopper() && width_of(request) == 64 && request.largest.bands == hopper::kBands;
    const Convolution& filter = layer.find<Convolution>();
    if (!suits_hopper || filter.state_frames() > hopper::kLongestReach)
      return {nullptr, "its kernel is for width 64 and 32 bands on Hopper"};
    return {std::make_unique<HopperTaps>(streams_, filter.dilation)};
  }
  if (request.largest.bands > fused::kMostBands)
    return {nullptr, fmt::format("there are more than {} bands", fused::kMostBands)};
  return fuse_with(fused::BandGate(), request);
}

template <class Kernels>
Fusion LayerFuser::fuse_with(Kernels kernels, const FusionRequest& request) {
  const int width = width_of(request);
  if (std::ranges::count(fused::kWidths, width) == 0) {
    return {nullptr, fmt::format("the width is none of {}", fmt::join(fused::kWidths, ", "))};
  }
  const fused::Needs needs = kernels.needs(request.largest, width);
  if (!needs.is_compiled) return {nullptr, "this build is for cards older than Ampere"};
  if (needs.shared_bytes > streams_.current().card.shared_bytes) {
    return {nullptr, fmt::format("this width needs {} KiB of shared memory", divide_up(needs.shared_bytes, 1024))};
  }

  typename GatedLayer<Kernels>::Memory memory;
  if constexpr (std::is_same_v<Kernels, fused::Recurrence>) {
    memory.states = backend_.allocate(sizeof(float) * (needs.tile_rows / 8) * width);
    kernels.states = static_cast<float*>(memory.states.get());
  }
  if (fused::spills_factors(width)) {
    const int cols = width + request.layer.find<Linear>().outputs;
    memory.scratch = scratch(static_cast<size_t>(needs.tile_rows) * cols * size_of(Precision::bf16));
    const TensorView front{memory.scratch.get(), Precision::bf16, needs.tile_rows, width, width};
    memory.spilled = {front, front.rows_from(needs.tile_rows).data};
  }
  return {std::make_unique<GatedLayer<Kernels>>(streams_, kernels, std::move(memory))};
}

std::shared_ptr<void> LayerFuser::scratch(size_t bytes) {
  std::shared_ptr<void> memory = scratch_.lock();
  if (memory && bytes <= scratch_bytes_) return memory;
  scratch_ = memory = backend_.allocate(bytes);
  scratch_bytes_ = bytes;
  return memory;
}

}  // namespace quell::gpu
