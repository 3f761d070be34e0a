#include "trainer/dense/global_variance.h"

#include <algorithm>
#include <cmath>

namespace quell {
namespace {

/// The variance of the first `bins` columns taken together: the mean of theirs, plus that of their means.
double pooled_variance(const Normaliser& columns, int bins) {
  double sum = 0;
  double squares = 0;
  for (int bin = 0; bin < bins; ++bin) {
    sum += columns.mean[bin];
    squares += std::pow(columns.scale[bin], -2) + std::pow(columns.mean[bin], 2);
  }
  return squares / bins - std::pow(sum / bins, 2);
}

}  // namespace

VarianceRatios measure_variance_ratios(TrainingBackend& backend, DenseLearner& learner, const FrameStore& frames,
                                       std::span<const Window> all, int bins) {
  // Enough for a standard error under 1%, and little beside an epoch.
  constexpr int64_t kMostFrames = 1 << 15;
  const int64_t count = round_up(std::min(std::ssize(all), kMostFrames), learner.batch_size());
  std::vector<Window> sample(count);
  for (int64_t index = 0; index < count; ++index) sample[index] = all[index * std::ssize(all) / count];

  const Buffer<Window> windows(backend, sample);
  const Buffer<float> losses(backend, learner.batch_size());
  const Batch batch = learner.batch(Learner::Mode::validation);
  ColumnMoments estimates(learner.output().cols);
  ColumnMoments targets(batch.target.cols);
  for (int64_t first = 0; first < count; first += learner.batch_size()) {
    frames.gather(backend, windows.span().subspan(first, learner.batch_size()), nullptr, batch);
    learner.forward(Learner::Mode::validation, losses.data());
    estimates.add(download(backend, learner.output()));
    targets.add(download(backend, batch.target));
  }

  const Normaliser estimated = estimates.normaliser();
  const Normaliser wanted = targets.normaliser();
  VarianceRatios ratios{
      .beta = static_cast<float>(std::sqrt(pooled_variance(wanted, bins) / pooled_variance(estimated, bins)))};
  for (int bin = 0; bin < bins; ++bin) ratios.alpha.push_back(estimated.scale[bin] / wanted.scale[bin]);
  return ratios;
}

}  // namespace quell
