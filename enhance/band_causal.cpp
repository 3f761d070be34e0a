#include "enhance/band_causal.h"

#include <algorithm>
#include <atomic>
#include <deque>

#include "enhance/band_streams.h"
#include "nnet/cpu/cpu_backend.h"

namespace quell {

namespace {

/// Takes as many frames as `stream` has room for, or fewer.
void estimate(BandStreams& stream, size_t bins, std::span<const Complex> spectra, std::span<Complex> gains,
              const Turn& turn = {}) {
  const auto frames = static_cast<int>(spectra.size() / bins);
  for (int frame = 0; frame < frames; ++frame) stream.put(frame, spectra.subspan(frame * bins, bins));
  stream.run(frames, turn);
  for (int frame = 0; frame < frames; ++frame) stream.write_gains(frame, gains.subspan(frame * bins, bins));
}

class CausalEstimator final : public GainEstimator {
 public:
  CausalEstimator(BandStreams stream, int bins) : stream_(std::move(stream)), bins_(bins) {}

  int frames_at_once() const override { return stream_.shape().frames; }

  void push(std::span<const Complex> spectra, bool /*is_last*/, std::vector<Complex>& gains) override {
    for (size_t count = 0; !spectra.empty(); spectra = spectra.subspan(count)) {
      count = std::min(spectra.size(), frames_at_once() * bins_);
      estimate(stream_, bins_, spectra.first(count), append(gains, count));
    }
  }

  void reset() override { stream_.forget(0); }

 private:
  BandStreams stream_;
  size_t bins_;
};

class PipelinedEstimator final : public GainEstimator {
 public:
  PipelinedEstimator(CpuBackend& cpu, const ModelConfig& config, const Network& network, int most_frames, int bins)
      : cpu_(cpu), bins_(bins), most_frames_(most_frames) {
    workers_.emplace_back(config, network);
    // More would only wait for their turn at a layer.
    const auto useful = std::min<size_t>(
        {static_cast<size_t>(cpu.threads()), leader().turn_steps(), divide_up<size_t>(most_frames, part_frames())});
    while (workers_.size() < useful) workers_.emplace_back(config, network).stream.follow(leader());
    turns_.emplace(leader().turn_steps());
  }

  // Enough that the threads are seldom waiting for the first or the last part.
  int frames_at_once() const override {
    return std::min(16 * part_frames() * static_cast<int>(workers_.size()), most_frames_);
  }

  void push(std::span<const Complex> spectra, bool /*is_last*/, std::vector<Complex>& gains) override {
    const std::span<Complex> added = append(gains, spectra.size());
    const auto frames = static_cast<int>(spectra.size() / bins_);
    std::atomic<int> next = 0;
    const auto work = [&](int worker) {
      for (int first = 0; (first = next.fetch_add(part_frames())) < frames;) {
        const int count = std::min(part_frames(), frames - first);
        estimate(workers_[worker].stream, bins_, spectra.subspan(first * bins_, count * bins_),
                 added.subspan(first * bins_), {&*turns_, frames_before_ + first, count});
      }
    };
    cpu_.for_each_index(std::min(static_cast<int>(workers_.size()), divide_up(frames, part_frames())), work);
    frames_before_ += frames;
  }

  void reset() override { leader().forget(0); }

 private:
  struct Worker {
    Worker(const ModelConfig& config, const Network& network)
        : stream(backend, config, network, 1, backend.frames_at_once()) {}

    CpuBackend backend{1};
    BandStreams stream;
  };

  BandStreams& leader() { return workers_.front().stream; }
  int part_frames() const { return workers_.front().stream.shape().frames; }

  CpuBackend& cpu_;
  size_t bins_;
  int most_frames_;
  std::deque<Worker> workers_;
  std::optional<Turns> turns_;
  int64_t frames_before_ = 0;
};

}  // namespace

std::unique_ptr<GainEstimator> estimate_causally(Backend& backend, const ModelConfig& config, const Network& network,
                                                 int most_frames, int bins) {
  auto* const cpu = dynamic_cast<CpuBackend*>(&backend);
  if (cpu != nullptr && cpu->threads() > 1)
    return std::make_unique<PipelinedEstimator>(*cpu, config, network, most_frames, bins);
  const int frames = std::min(backend.frames_at_once(), most_frames);
  return std::make_unique<CausalEstimator>(BandStreams(backend, config, network, 1, frames), bins);
}

}  // namespace quell
