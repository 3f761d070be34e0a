#include "enhance/files/enhance_recordings.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"
#include "enhance/files/enhance_folder.h"

namespace quell {

void enhance_recordings(const EnhancePlan& plan, const EnhanceOptions& options, const LoadedModel& model,
                        const Outputs& outputs, Reporter& reporter) {
  const auto& [device, backend, denoiser, threads] = model;
  const EnhancePaths& paths = options.paths;
  if (paths.reads_a_pipe()) denoiser.require_causal();
  std::optional<SpectraFile> spectra;
  if (!paths.spectra.empty()) spectra.emplace(paths.spectra, denoiser.framing(Framing().rate));
  std::vector<std::string> speech_lines(plan.jobs.size());
  const EnhanceCall call{options, outputs, spectra ? &*spectra : nullptr, speech_lines, !paths.is_folder()};

  if (call.is_one_file) {
    FileEnhancer(denoiser, backend, threads, call).run(plan.jobs.front(), 0, reporter);
  } else if (const int64_t failures =
                 plan.failures + enhance_folder(plan.jobs, device, denoiser, call, threads, reporter)) {
    throw Error("{} of {} could not be enhanced", failures, counted(plan.failures + std::ssize(plan.jobs), "file"));
  }
  if (!paths.speech_times.empty()) outputs.write(paths.speech_times, fmt::format("{}", fmt::join(speech_lines, "")));
  if (spectra) spectra->commit();
  for (const auto& path : feature_outputs(paths.spectra)) outputs.adopt(path);
}

}  // namespace quell
