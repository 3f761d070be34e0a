#include "trainer/dense/frame_dataset.h"

#include <utility>

namespace quell {
namespace {

class ShuffledFrames final : public Dataset {
 public:
  ShuffledFrames(TrainingBackend& backend, std::shared_ptr<FramePool> frames, int batch_size)
      : backend_(backend),
        frames_(std::move(frames)),
        pool_(frames_->pool()),
        windows_(backend, pool_.plan().steps_per_pass() * batch_size) {}

  int64_t steps_per_epoch() const override { return pool_.plan().steps_per_epoch(); }

  void prepare(int64_t step) override {
    const int64_t steps = pool_.plan().steps_per_pass();
    const int64_t pass = step / steps;
    if (pass == pass_) return;
    if (pass != pass_ + 1) next_pass_ = {};
    const int64_t round_end = pool_.prepare(step);
    windows_.upload(backend_, next_pass_.valid() ? next_pass_.get() : deal(pass));
    pass_ = pass;
    // Shuffling millions of windows would leave a GPU idle for a tenth of a pass.
    if ((pass + 1) * steps < round_end)
      next_pass_ = std::async(std::launch::async, [=, this] { return deal(pass + 1); });
  }

  void fill(const Batch& batch, const int64_t* step) override {
    frames_->store().gather(backend_, windows_.span(), step, batch);
  }

 private:
  std::vector<Window> deal(int64_t pass) const {
    return pool_.deal(pass, [](const Holding& holding) { return windows_of(holding.places); });
  }

  TrainingBackend& backend_;
  std::shared_ptr<FramePool> frames_;
  Pool& pool_;
  Buffer<Window> windows_;
  int64_t pass_ = -1;
  std::future<std::vector<Window>> next_pass_;  // Last, since its thread uses the rest.
};

class FramesInOrder final : public Dataset {
 public:
  FramesInOrder(TrainingBackend& backend, std::shared_ptr<const FrameStore> frames, int64_t steps,
                std::span<const Window> windows)
      : backend_(backend), frames_(std::move(frames)), steps_(steps), windows_(backend, windows) {}

  int64_t steps_per_epoch() const override { return steps_; }
  void prepare(int64_t /*step*/) override {}
  void fill(const Batch& batch, const int64_t* step) override {
    frames_->gather(backend_, windows_.span(), step, batch);
  }

 private:
  TrainingBackend& backend_;
  std::shared_ptr<const FrameStore> frames_;
  int64_t steps_;
  Buffer<Window> windows_;
};

}  // namespace

FramePool::FramePool(TaskContext& context, Corpus<FramePair> corpus, ShardPlan plan, const FrameFormat& format,
                     DenseTargets targets)
    : corpus_(std::move(corpus)), targets_(std::move(targets)) {
  pool_.emplace(context, std::move(plan), corpus_.what, std::bind_front(&FramePool::fetch, this));
  store_.emplace(context.backend, format, pool_->length(), pool_->parts());
}

LoadedPart FramePool::fetch(const Part& part, Reporter& reporter) {
  FramePair pair = corpus_.take(part, reporter);
  const int64_t frames = length_of(pair);
  if (frames == 0) return {};
  Matrix wanted = targets_.of(pair);
  targets_.coding().input.apply(pair.noisy);
  return {frames, [this, inputs = std::move(pair.noisy), wanted = std::move(wanted)](
                      Backend& backend, const Place& place) { store_->upload(backend, place, inputs, wanted); }};
}

std::vector<Window> FramePool::windows() const {
  std::vector<Place> places;
  for (const Holding& holding : pool_->holdings()) std::ranges::copy(holding.places, std::back_inserter(places));
  return windows_of(places);
}

std::unique_ptr<Dataset> shuffled_dataset(TrainingBackend& backend, std::shared_ptr<FramePool> frames, int batch_size) {
  return std::make_unique<ShuffledFrames>(backend, std::move(frames), batch_size);
}

std::unique_ptr<Dataset> dataset_in_order(TrainingBackend& backend, std::shared_ptr<const FrameStore> frames,
                                          int batch_size, std::vector<Window> windows) {
  const size_t given = windows.size();
  windows.resize(round_up(given, batch_size));
  for (size_t i = given; i < windows.size(); ++i) windows[i] = windows[i - given];
  return std::make_unique<FramesInOrder>(backend, std::move(frames), std::ssize(windows) / batch_size, windows);
}

}  // namespace quell
