#include "trainer/dense/frame_store.h"

#include <algorithm>
#include <numeric>

namespace quell {
namespace {

std::vector<float> mean_of_first(const Matrix& frames, int64_t count) {
  std::vector<float> means(frames.cols());
  for (int col = 0; col < frames.cols() && count > 0; ++col) {
    double sum = 0;
    for (int64_t row = 0; row < count; ++row) sum += frames(row, col);
    means[col] = static_cast<float>(sum / static_cast<double>(count));
  }
  return means;
}

}  // namespace

FrameStore::FrameStore(Backend& backend, const FrameFormat& format, int64_t frames, int utterances)
    : format_(format),
      inputs_(backend, frames * format.layout.bins),
      targets_(backend, frames * format.target_size),
      noise_estimates_(backend, int64_t{utterances} * format.layout.bins) {}

void FrameStore::upload(Backend& backend, const Place& place, const Matrix& inputs, const Matrix& targets) const {
  const int64_t bins = format_.layout.bins;
  inputs_.upload(backend, inputs.values(), place.span.first * bins);
  targets_.upload(backend, targets.values(), place.span.first * format_.target_size);
  if (!format_.layout.has_noise_estimate) return;
  noise_estimates_.upload(backend, mean_of_first(inputs, std::min<int64_t>(inputs.rows(), format_.noise_frames)),
                          place.index * bins);
}

void FrameStore::gather(TrainingBackend& backend, std::span<const Window> windows, const int64_t* step,
                        const Batch& batch) const {
  const int64_t batches = std::ssize(windows) / batch.input.rows;
  if (batch.target.data != nullptr) {
    backend.aside([&] {
      backend.gather_windows({{.bins = format_.target_size}, targets_.data(), nullptr, windows.data(), batches, step},
                             {}, batch.target);
    });
  }
  backend.gather_windows({format_.layout, inputs_.data(), noise_estimates_.data(), windows.data(), batches, step},
                         batch.input_dropout, batch.input);
}

std::vector<Window> windows_of(std::span<const Place> utterances) {
  std::vector<Window> windows;
  for (const auto& [frames, utterance, weight] : utterances) {
    for (int64_t index = 0; index < frames.count; ++index) windows.push_back(Window::in(frames, utterance, index));
  }
  return windows;
}

FixedFrames::FixedFrames(Backend& backend, const FrameFormat& format, std::span<const int64_t> lengths)
    : FrameStore(backend, format, std::reduce(lengths.begin(), lengths.end()), static_cast<int>(lengths.size())) {
  for (int64_t first = 0; const int64_t length : lengths) {
    utterances_.push_back({{first, length}, static_cast<int>(utterances_.size())});
    first += length;
  }
}

}  // namespace quell
