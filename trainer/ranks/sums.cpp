#include "trainer/ranks/sums.h"

#include <deque>
#include <future>
#include <utility>
#include <vector>

#include "base/error.h"

namespace quell {
namespace {

/// Takes gradients through the host's memory, so it serves any device. Another thread adds them up, one after another,
/// while the backward pass goes on.
class HostExchange final : public GradientExchange {
 public:
  HostExchange(Backend& backend, const Ranks& ranks) : backend_(backend), ranks_(ranks) {}

  void start(std::span<float> values) override {
    if (started_ == transfers_.size()) transfers_.emplace_back();
    Transfer& transfer = transfers_[started_++];
    transfer.home = values.data();
    transfer.values.resize(values.size());
    backend_.copy_out(values.data(), transfer.values.data(), values.size_bytes());
    summed_ = std::async(std::launch::async, [this, &transfer, earlier = std::move(summed_)]() mutable {
      if (earlier.valid()) earlier.get();
      ranks_.sum(transfer.values);
      const float share = 1 / static_cast<float>(ranks_.count());
      for (float& value : transfer.values) value *= share;
    });
  }

  void finish() override {
    if (summed_.valid()) summed_.get();
    for (size_t index = 0; index < started_; ++index) {
      const auto& [home, values] = transfers_[index];
      backend_.copy_in(values.data(), home, std::span(values).size_bytes());
    }
    started_ = 0;
  }

  bool can_be_recorded() const override { return false; }

 private:
  struct Transfer {
    float* home = nullptr;
    std::vector<float> values;
  };

  Backend& backend_;
  const Ranks& ranks_;
  std::deque<Transfer> transfers_;  ///< Kept from step to step, for their memory.
  size_t started_ = 0;
  std::future<void> summed_;  // Last, since its thread uses the rest.
};

}  // namespace

void SumsChoice::declare(Settings& settings) {
  settings.add_choice("sums", kind, {{"auto", Kind::automatic}, {"mpi", Kind::mpi}, {"nccl", Kind::nccl}},
                      "what adds up the gradients of several ranks; auto is NCCL on GPUs and MPI on CPUs");
}

std::unique_ptr<GradientExchange> SumsChoice::open(TrainingBackend& backend, const Ranks& ranks) const {
  if (kind == Kind::automatic && ranks.count() == 1) return nullptr;
  if (kind != Kind::mpi) {
    if (auto link = backend.link_devices(ranks)) return link;
    if (kind == Kind::nccl) throw UsageError("sums = nccl needs a GPU");
  }
  return std::make_unique<HostExchange>(backend, ranks);
}

}  // namespace quell
