#include "trainer/band/band_learner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace quell {

BandLearner::BandLearner(TrainingBackend& backend, const ModelConfig& config, const Weights& initial,
                         const Setup& setup)
    : backend_(backend),
      shape_{setup.clips, static_cast<int>(config.framing().frame_count(setup.samples))},
      dropout_(setup.dropout),
      noisy_(backend, setup.clips, setup.samples),
      clean_(backend, setup.clips, setup.samples),
      spectra_(backend, shape_.all_frames(), 2 * config.framing().bins()),
      stft_(backend, config.framing()),
      front_end_(backend, config.band, config.framing(), shape_.clips, shape_.frames, setup.pass.precision),
      network_(backend, config.graph(), initial, shape_.clips, shape_.frames, setup.pass),
      loss_(backend, config.framing(), front_end_.layout(), setup.clips, setup.samples, setup.loss) {
  dropout_.first_row *= shape_.frames * front_end_.layout().bands();
}

std::string BandLearner::describe_fusion() const {
  std::map<std::string, std::vector<std::string>> kinds_by_verdict;
  const auto& stages = pass().stages();
  for (const ForwardPass::Stage& stage : std::span(stages).subspan(1, stages.size() - 2)) {
    const std::string reason = stage.fusion.obstacle.empty() ? "this device has no kernel" : stage.fusion.obstacle;
    std::vector<std::string>& kinds = kinds_by_verdict[stage.fusion.kernel ? "Fused" : "Not fused, since " + reason];
    if (std::ranges::count(kinds, stage.layer.kind()) == 0) kinds.push_back(stage.layer.kind());
  }
  std::vector<std::string> sentences;
  sentences.reserve(kinds_by_verdict.size());
  for (const auto& [verdict, kinds] : kinds_by_verdict)
    sentences.push_back(fmt::format("{}: {}.", verdict, fmt::join(kinds, ", ")));
  return fmt::format("{}", fmt::join(sentences, " "));
}

void BandLearner::forward(Mode mode, float* losses) {
  backend_.aside([&] { loss_.take_targets({noisy_, clean_}); });
  stft_.analyse(noisy_, spectra_);
  front_end_.forget(0, shape_.clips);
  network_.forward(front_end_.run(spectra_), mode == Mode::training ? dropout_ : DropoutSeed());
  backend_.join();
  loss_.forward(network_.output(), spectra_, losses);
}

void BandLearner::backward(GradientSink& /*sink*/) {
  loss_.backward(network_.output(), spectra_, network_.output_gradient());
  GradientKeeper keeper(backend_);
  network_.backward(keeper);
}

}  // namespace quell
