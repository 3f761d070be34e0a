#include "trainer/frame_corpus.h"

#include <algorithm>

namespace quell {

FrameCorpus::FrameCorpus(Backend& backend, const WindowLayout& layout, int target_size,
                         std::span<const int64_t> lengths)
    : layout_(layout), target_size_(target_size) {
  int64_t frames = 0;
  for (const int64_t length : lengths) {
    utterances_.push_back({frames, length});
    frames += length;
  }
  inputs_ = Buffer<float>(backend, frames * layout.bins);
  targets_ = Buffer<float>(backend, frames * target_size);
  noise_estimates_ = Buffer<float>(backend, lengths.size() * layout.bins);
}

std::vector<Window> FrameCorpus::all_windows() const {
  std::vector<Window> windows;
  windows.reserve(inputs_.size() / layout_.bins);
  for (int utterance = 0; const Segment& frames : utterances_) {
    for (int64_t index = 0; index < frames.count; ++index) windows.push_back(Window::in(frames, utterance, index));
    ++utterance;
  }
  return windows;
}

void FrameCorpus::upload(Backend& backend, int utterance, const Matrix& inputs, const Matrix& targets) const {
  const int64_t first = utterances_[utterance].first;
  inputs_.upload(backend, inputs.values(), first * layout_.bins);
  targets_.upload(backend, targets.values(), first * target_size_);
}

void FrameCorpus::estimate_noise(Backend& backend, int frames) const {
  std::vector<Segment> starts = utterances_;
  for (Segment& start : starts) start.count = std::min<int64_t>(start.count, frames);
  const Buffer<Segment> segments(backend, starts);
  backend.segment_means(inputs_.data(), layout_.bins, segments.span(), noise_estimates_.data());
  backend.wait();
}

void FrameCorpus::gather(TrainingBackend& backend, std::span<const Window> windows, const int64_t* step,
                         const Batch& batch) const {
  const int64_t batches = std::ssize(windows) / batch.input.rows;
  if (batch.target.data != nullptr) {
    backend.aside([&] {
      backend.gather_windows({{.bins = target_size_}, targets_.data(), nullptr, windows.data(), batches, step}, {},
                             batch.target);
    });
  }
  backend.gather_windows({layout_, inputs_.data(), noise_estimates_.data(), windows.data(), batches, step},
                         batch.input_dropout, batch.input);
}

}  // namespace quell
