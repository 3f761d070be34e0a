#include "trainer/run/speech_meter.h"

#include <cmath>

#include "enhance/enhancer.h"
#include "nnet/cpu/cpu_backend.h"
#include "score/measures/distortion.h"
#include "score/measures/stoi.h"

namespace quell {
namespace {

std::vector<float> enhanced(const Denoiser& denoiser, std::span<const float> noisy, int rate) {
  CpuBackend backend(1);
  Enhancer enhancer(denoiser, backend, rate, 1);
  std::vector<float> output;
  enhancer.process(noisy, output);
  enhancer.finish(output);
  return output;
}

double stoi_of(const SampleStore& clean, const SampleStore& output, int rate) {
  try {
    return intelligibility(clean, output, rate).stoi;
  } catch (const TooLittleSpeech&) {
    return NAN;
  }
}

std::optional<double> mean_of_known(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return std::nullopt;
  double sum = 0;
  for (const double value : values) sum += value;
  return sum / static_cast<double>(values.size());
}

}  // namespace

SpeechMeter::SpeechMeter(ModelConfig config, std::vector<PairSamples> recordings, int threads)
    : config_(std::move(config)), recordings_(std::move(recordings)), threads_(threads) {}

SpeechScores SpeechMeter::measure(const Weights& weights) {
  if (recordings_.empty()) return {};
  CpuBackend backend(1);
  const auto denoiser = make_denoiser(backend, {config_, weights});
  std::vector<double> stois(recordings_.size()), ratios(recordings_.size());
  threads_.for_each(std::ssize(recordings_), [&](int64_t index) {
    const SampleStore clean = recordings_[index].clean;
    const SampleStore output = enhanced(*denoiser, recordings_[index].noisy, config_.rate);
    stois[index] = stoi_of(clean, output, config_.rate);
    ratios[index] = si_sdr(clean, output);
  });
  return {mean_of_known(std::move(stois)), mean_of_known(std::move(ratios))};
}

std::vector<std::pair<std::string, AudioVersions>> SpeechMeter::examples(const Weights& weights) const {
  constexpr size_t kMostExamples = 3;
  constexpr int64_t kMostSeconds = 5;
  if (recordings_.empty()) return {};
  CpuBackend backend(1);
  const auto denoiser = make_denoiser(backend, {config_, weights});
  const int rate = config_.rate;
  std::vector<std::pair<std::string, AudioVersions>> examples;
  const size_t count = std::min(kMostExamples, recordings_.size());
  for (size_t index = 0; index < count; ++index) {
    const PairSamples& whole = recordings_[index * recordings_.size() / count];
    const auto [name, noisy, clean] = part_of(whole, {0, std::min(length_of(whole), kMostSeconds * rate)});
    examples.emplace_back(name, AudioVersions{{"noisy", {rate, noisy}},
                                              {"enhanced", {rate, enhanced(*denoiser, noisy, rate)}},
                                              {"clean", {rate, clean}}});
  }
  return examples;
}

}  // namespace quell
