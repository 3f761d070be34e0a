#pragma once

#include "enhance/denoiser.h"

namespace quell {

/// In frames.
inline constexpr int kLongestPause = 16;

/// Ends the estimator's stream after a quarter of a second of digital silence, and starts another at the next sound.
/// A band network that has heard more silence than that takes the noise after it for speech, for two seconds.
std::unique_ptr<GainEstimator> restart_after_silence(std::unique_ptr<GainEstimator> estimator, int bins);

}  // namespace quell
