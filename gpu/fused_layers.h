#pragma once

#include <memory>

#include "gpu/streams.h"
#include "nnet/graph/fused_layer.h"
#include "trainer/training_backend.h"

namespace quell::gpu {

/// `Backend::fuse` for a card. Its arguments must outlive the layers that it makes.
class LayerFuser {
 public:
  LayerFuser(TrainingBackend& backend, const Streams& streams) : backend_(backend), streams_(streams) {}

  Fusion fuse(const FusionRequest& request);

 private:
  template <class Kernels>
  Fusion fuse_with(Kernels kernels, const FusionRequest& request);
  std::shared_ptr<void> scratch(size_t bytes);

  TrainingBackend& backend_;
  const Streams& streams_;
  std::weak_ptr<void> scratch_;  ///< Layers run one after another, and so can share it.
  size_t scratch_bytes_ = 0;
};

}  // namespace quell::gpu
