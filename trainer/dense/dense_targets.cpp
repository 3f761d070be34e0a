#include "trainer/dense/dense_targets.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "features/bin_formulas.h"

namespace quell {
namespace {

/// `features` gives a pair's matrix of `cols` columns.
Normaliser normaliser_of(const std::vector<FramePair>& pairs, int cols, const auto& features, ThreadPool& pool) {
  // A fixed number of parts, so that the sums do not depend on the number of threads.
  constexpr int kParts = 64;
  std::vector parts(kParts, ColumnMoments(cols));
  pool.for_each(kParts, [&](int64_t part) {
    for (size_t index = part; index < pairs.size(); index += kParts)
      parts[part].add(std::invoke(features, pairs[index]));
  });
  for (int part = 1; part < kParts; ++part) parts.front().add(parts[part]);
  return parts.front().normaliser();
}

/// Spectra without their phases do not give the noise. On average, its power is what the speech leaves of the mixture.
Matrix estimated_noise(const FramePair& pair) {
  Matrix noise(pair.noisy.rows(), pair.noisy.cols());
  std::ranges::transform(
      pair.noisy.values(), pair.clean.values(), noise.values().begin(),
      [](float noisy, float clean) { return std::log(std::max(std::exp(noisy) - std::exp(clean), kPowerFloor)); });
  return noise;
}

}  // namespace

DenseTargets::DenseTargets(const ModelConfig& config, const std::optional<Weights>& initial,
                           const std::vector<FramePair>& training, ThreadPool& pool)
    : extras_(config.dense.extras),
      needs_noise_(config.dense.needs_noise()),
      size_(config.dense.shape(config.framing().bins()).target_size()),
      coding_{config.dense.target} {
  const int bins = config.framing().bins();
  if (initial) {
    coding_ = DenseCoding::load(*initial, coding_.target, bins);
  } else {
    coding_.input = normaliser_of(training, bins, &FramePair::noisy, pool);
    if (coding_.target == DenseTarget::spectrum)
      coding_.output = normaliser_of(training, bins, &FramePair::clean, pool);
  }
  if (!extras_.has_mfccs()) return;
  const MelCepstrum& cepstrum = cepstrum_.emplace(config.framing(), extras_.mfccs);
  mfcc_normaliser_ =
      normaliser_of(training, extras_.mfccs, [&](const FramePair& pair) { return cepstrum.of(pair.clean); }, pool);
}

Matrix DenseTargets::of(const FramePair& pair) const {
  const Matrix estimate = needs_noise_ && pair.noise.rows() == 0 ? estimated_noise(pair) : Matrix();
  const Matrix& noise = pair.noise.rows() > 0 ? pair.noise : estimate;
  Matrix mfccs = cepstrum_ ? cepstrum_->of(pair.clean) : Matrix();
  mfcc_normaliser_.apply(mfccs);

  const int bins = pair.clean.cols();
  Matrix targets(pair.clean.rows(), size_);
  for (int64_t frame = 0; frame < targets.rows(); ++frame) {
    auto next = targets.row(frame).begin();
    for (int bin = 0; bin < bins; ++bin) {
      *next++ =
          coding_.target_of(bin, pair.noisy(frame, bin), pair.clean(frame, bin), needs_noise_ ? noise(frame, bin) : 0);
    }
    for (int bin = 0; bin < bins && extras_.has_binary_mask(); ++bin) {
      *next++ = binary_mask(pair.clean(frame, bin), noise(frame, bin), extras_.binary_mask_snr);
    }
    if (cepstrum_) next = std::ranges::copy(mfccs.row(frame), next).out;
    if (extras_.has_labels()) *next = label_of(pair, frame);
  }
  return targets;
}

float DenseTargets::label_of(const FramePair& pair, int64_t frame) const {
  if (extras_.label_column >= pair.label_columns) {
    throw Error("{} has no label column {}; label-weight needs a pfile with labels", pair.name, extras_.label_column);
  }
  const int32_t label = pair.labels[frame * pair.label_columns + extras_.label_column];
  if (label < 0 || label >= extras_.label_classes) {
    throw Error("{}: frame {} has the label {}, but label-classes allows 0 to {}", pair.name, frame, label,
                extras_.label_classes - 1);
  }
  return static_cast<float>(label);
}

}  // namespace quell
