#include "gpu/streams.h"

#include <algorithm>
#include <utility>

#include "gpu/check.h"

namespace quell::gpu {
namespace {

constexpr size_t kWorkspaceBytes = 32 << 20;  // As much as cuBLAS asks for.

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;

}  // namespace

Streams::Streams(const Card& card, int side_streams) : card_(card) {
  QUELL_CHECKED(cudaSetDevice, card.index);
  for (int index = 0; index <= side_streams; ++index) {
    // Everything else waits for the main stream, so its kernels get free multiprocessors first.
    streams_.push_back(
        {make_stream(index == 0 ? Priority::high : Priority::low), make_event(), make_card_memory(kWorkspaceBytes)});
  }
}

Queue Streams::current() const {
  QUELL_CHECKED(cudaSetDevice, card_.index);
  const Entry& entry = streams_[current_];
  return {card_, entry.stream.get(), entry.workspace.get(), kWorkspaceBytes, current_ == 0};
}

void Streams::run_on(size_t index, const std::function<void()>& work) {
  current_ = index;
  try {
    follow(streams_[current_], streams_.front());
    work();
  } catch (...) {
    current_ = 0;
    throw;
  }
  current_ = 0;
}

void Streams::aside(const std::function<void()>& work) {
  const bool is_aside = current_ != 0;
  is_aside ? work() : run_on(1 + asides_++ % (streams_.size() - 2), work);
}

void Streams::join() {
  for (size_t index = std::min(asides_, streams_.size() - 2); index > 0; --index)
    follow(streams_.front(), streams_[index]);
  asides_ = 0;
}

void Streams::in_background(const std::function<void()>& work) {
  has_background_ = true;
  run_on(streams_.size() - 1, work);
}

void Streams::await_background() {
  if (std::exchange(has_background_, false)) follow(streams_.front(), streams_.back());
}

std::function<void()> Streams::record(const std::function<void()>& work) {
  join();
  await_background();
  cudaStream_t stream = current().stream;
  // Thread-local, so that other threads stay free to allocate and copy meanwhile.
  QUELL_CHECKED(cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal);
  cudaGraph_t captured = nullptr;
  try {
    work();
    join();
    await_background();
  } catch (...) {
    asides_ = 0;
    has_background_ = false;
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

void Streams::drain() const noexcept {
  for (const Entry& entry : streams_) cudaStreamSynchronize(entry.stream.get());
}

void Streams::follow(const Entry& follower, const Entry& leader) {
  QUELL_CHECKED(cudaEventRecord, leader.reached.get(), leader.stream.get());
  QUELL_CHECKED(cudaStreamWaitEvent, follower.stream.get(), leader.reached.get());
}

}  // namespace quell::gpu
