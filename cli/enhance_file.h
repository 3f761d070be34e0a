#pragma once

#include <filesystem>

#include "base/reporter.h"
#include "enhance/enhancer.h"

namespace quell {

/// Streams one recording through a denoiser, resampling around it if the rates differ. The output has the input's
/// length, timing and format.
void enhance_file(const std::filesystem::path& in, const std::filesystem::path& out, const Denoiser& denoiser,
                  Backend& backend, Reporter& reporter, const Enhancer::SpectrumListener& listener = {});

}  // namespace quell
