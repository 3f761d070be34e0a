#include "enhance/timing/hop_timing.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>

#include "base/random.h"
#include "enhance/enhancer.h"
#include "nnet/dense/dense_coding.h"
#include "nnet/graph/graph.h"

namespace quell {
namespace {

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

Model untrained_model(ModelConfig config) {
  config.resolve();
  Model model{config, config.graph().first_weights(1)};
  if (config.network == NetworkKind::band) return model;
  const int bins = config.framing().bins();
  const Normaliser none{std::vector<float>(bins, 0), std::vector<float>(bins, 1)};
  DenseCoding{config.dense.target, none, none}.store(model.weights);
  VarianceRatios{none.scale}.store(model.weights);
  return model;
}

HopTiming time_hops(const Denoiser& denoiser, Backend& backend, double seconds) {
  constexpr int kRate = 48000;
  constexpr int kDifferentHops = 61;
  const Framing framing = denoiser.framing(kRate);
  Matrix noise(kDifferentHops, framing.hop);
  Random random(1, RandomUse::synthetic_data);
  for (float& sample : noise.values()) sample = static_cast<float>(random.uniform(-0.1, 0.1));

  Enhancer enhancer(denoiser, backend, framing.rate, 1);
  std::vector<float> output(framing.hop + enhancer.delay());
  std::vector<double> times(static_cast<size_t>(std::ceil(seconds * framing.rate / framing.hop)));
  for (int64_t hop = 0; double& time : times) {
    output.clear();
    const double start = thread_seconds();
    enhancer.process(noise.row(hop++ % kDifferentHops), output);
    time = thread_seconds() - start;
  }
  std::ranges::sort(times);
  const double mean = std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
  return {framing, enhancer.delay(), mean, times[times.size() / 2], times.back()};
}

}  // namespace quell
