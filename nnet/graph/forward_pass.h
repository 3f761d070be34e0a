#pragma once

#include "base/turns.h"
#include "nnet/graph/fused_layer.h"
#include "nnet/graph/network.h"
#include "nnet/graph/scratch_pool.h"

namespace quell {

struct PassOptions {
  /// Training keeps what the backward pass needs. Inference keeps the state of a stream for each clip.
  bool is_training = false;
  Precision precision = Precision::fp32;
  bool fuses = true;
  /// Training keeps the layers' insides if they fit in this, and else finds them again in the backward pass.
  int64_t kept_bytes = int64_t{4} << 30;
};

/// Runs a graph on one device, for training, files and live audio alike. All its memory is allocated when it is made.
class ForwardPass {
 public:
  /// `graph` must outlive it. `parameters` are in the graph's order.
  ForwardPass(Backend& backend, const Graph& graph, std::span<const TensorView> parameters, int clips, int most_frames,
              const PassOptions& options = {});
  ForwardPass(Backend& backend, const Network& network, int clips, int most_frames, const PassOptions& options = {})
      : ForwardPass(backend, network.graph(), network.parameters(), clips, most_frames, options) {}

  /// The next frames of each clip; as many as `input` has rows for. `output` may be fp32 in any pass. In a network that
  /// looks ahead, each run stands alone.
  void run(TensorView input, TensorView output, const DropoutSeed& dropout = {}, const Turn& turn = {});
  /// From now on it works on the streams of `leader`, so that two threads can take turns at them. A turn counts frames,
  /// and its steps are the layers.
  void follow(const ForwardPass& leader);
  /// Starts a new stream in the place of one clip.
  void forget(int clip);

  /// One layer on this device.
  struct Stage {
    const Layer& layer;
    std::span<const TensorView> parameters;
    Fusion fusion;
    std::vector<TensorView> values;
    std::vector<StreamState> states;
  };

  const std::vector<Stage>& stages() const { return stages_; }
  ClipShape largest() const { return largest_; }
  Precision precision() const { return options_.precision; }

  // These are for the backward pass, and are about the last run.
  OpCall call_of(const Stage& stage, const Node& node) const;
  LayerCall call_of(const Stage& stage) const;
  /// Brings back the inside of a layer, unless it was kept.
  void restore(const Stage& stage) const;

 private:
  void place_values();
  void add_states(Stage& stage);
  void run_nodes(const Stage& stage, size_t count) const;

  Backend& backend_;
  const Graph& graph_;
  PassOptions options_;
  ClipShape largest_, shape_;
  bool looks_ahead_;
  bool shares_insides_ = true;
  std::vector<TensorView> parameters_;
  std::vector<Stage> stages_;
  std::vector<Tensor> kept_, states_;
  ScratchPool insides_;
  std::array<ScratchPool, 2> outputs_;  ///< Of the layers, in turn.
  DropoutSeed dropout_;
  int64_t frames_before_ = 0;
};

}  // namespace quell
