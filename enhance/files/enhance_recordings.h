#pragma once

#include "enhance/denoiser.h"
#include "enhance/files/enhance_plan.h"
#include "nnet/device.h"

namespace quell {

/// A model that is ready on a device.
struct LoadedModel {
  const Device& device;
  Backend& backend;  ///< The calling thread's.
  const Denoiser& denoiser;
  int threads;
};

/// Does the plan's jobs, and then writes the spectra and the speech times. Throws an Error if any recording failed.
void enhance_recordings(const EnhancePlan& plan, const EnhanceOptions& options, const LoadedModel& model,
                        const Outputs& outputs, Reporter& reporter);

}  // namespace quell
