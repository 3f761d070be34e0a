#include "gpu/lanes.h"

#include <algorithm>

#include "gpu/check.h"

namespace quell::gpu {
namespace {

constexpr size_t kWorkspaceBytes = 32 << 20;  // What cuBLAS asks for on Hopper.

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;

}  // namespace

Lanes::Lanes(const Card& card, int side_lanes) : card_(card) {
  QUELL_CHECKED(cudaSetDevice, card.index);
  for (int lane = 0; lane <= side_lanes; ++lane) {
    // Everything else waits for the main lane, so its kernels get free multiprocessors first.
    lanes_.push_back(
        {make_stream(lane == 0 ? Priority::high : Priority::low), make_event(), make_card_memory(kWorkspaceBytes)});
  }
}

Queue Lanes::current() const {
  QUELL_CHECKED(cudaSetDevice, card_.index);
  const Lane& lane = lanes_[current_];
  return {card_, lane.stream.get(), lane.workspace.get(), kWorkspaceBytes, current_ == 0};
}

void Lanes::aside(const std::function<void()>& work) {
  if (current_ != 0) {  // Already aside.
    work();
    return;
  }
  current_ = 1 + asides_++ % (lanes_.size() - 1);
  try {
    follow(lanes_[current_], lanes_.front());
    work();
  } catch (...) {
    current_ = 0;
    throw;
  }
  current_ = 0;
}

void Lanes::join() {
  for (size_t lane = std::min(asides_, lanes_.size() - 1); lane > 0; --lane) follow(lanes_.front(), lanes_[lane]);
  asides_ = 0;
}

std::function<void()> Lanes::record(const std::function<void()>& work) {
  join();
  cudaStream_t stream = current().stream;
  // Thread-local, so that other threads stay free to allocate and copy meanwhile.
  QUELL_CHECKED(cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal);
  cudaGraph_t captured = nullptr;
  try {
    work();
    join();
  } catch (...) {
    asides_ = 0;
    cudaStreamEndCapture(stream, &captured);
    const Graph discarded(captured);
    throw;
  }
  QUELL_CHECKED(cudaStreamEndCapture, stream, &captured);
  const Graph graph(captured);

  cudaGraphExec_t instance = nullptr;
  QUELL_CHECKED(cudaGraphInstantiateWithFlags, &instance, graph.get(), cudaGraphInstantiateFlagUseNodePriority);
  return [stream, replay = std::shared_ptr<CUgraphExec_st>(instance, cudaGraphExecDestroy)] {
    QUELL_CHECKED(cudaGraphLaunch, replay.get(), stream);
  };
}

void Lanes::drain() const noexcept {
  for (const Lane& lane : lanes_) cudaStreamSynchronize(lane.stream.get());
}

void Lanes::follow(const Lane& follower, const Lane& leader) {
  QUELL_CHECKED(cudaEventRecord, leader.reached.get(), leader.stream.get());
  QUELL_CHECKED(cudaStreamWaitEvent, follower.stream.get(), leader.reached.get());
}

}  // namespace quell::gpu
