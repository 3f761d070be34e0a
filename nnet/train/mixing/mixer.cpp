#include "nnet/train/mixing/mixer.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "nnet/train/roots_of_unity.h"

namespace quell {
namespace {

using std::numbers::pi;

// Enough that the copies cost a GPU nothing, and few enough that it never waits long for the planner.
constexpr int kPlannedSteps = 8;

/// Lanczos kernels. What little they alias is in the clean clip too.
std::vector<Interpolation> interpolation_table() {
  constexpr int kReach = kInterpolationTaps / 2;
  const auto sinc = [](double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); };
  std::vector<Interpolation> table(kSpeedSteps);
  for (int place = 0; place < kSpeedSteps; ++place) {
    const std::span weights(table[place].weights);
    for (int tap = 0; tap < kInterpolationTaps; ++tap) {
      const double distance = tap - (kReach - 1) - static_cast<double>(place) / kSpeedSteps;
      weights[tap] = static_cast<float>(sinc(distance) * sinc(distance / kReach));
    }
    const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (float& weight : weights) weight /= sum;
  }
  return table;
}

}  // namespace

Mixer::Mixer(TrainingBackend& backend, const Framing& framing, ClipShape shape, AudioPool pool, ClipPlanner planner)
    : backend_(backend),
      pool_(std::move(pool)),
      planner_(std::move(planner)),
      plans_(backend, kPlannedSteps * shape.clips),
      interpolation_(backend, interpolation_table()),
      window_(backend, framing.analysis_window()),
      roots_(backend, roots_of_unity(framing.frame)),
      room_roots_(backend, roots_of_unity(2 * kRoomBlock)),
      job_{.shape = shape, .frame = framing.frame, .hop = framing.hop} {
  const int64_t tracks = shape.clips * MixPlan::kTracks;
  if (!pool_.rooms().empty()) room_spectra_ = Buffer<Bin>(backend, tracks * job_.room_blocks() * kRoomBins);
  track_samples_ = Buffer<float>(backend, tracks * job_.samples());
  track_powers_ = Buffer<float>(backend, tracks * shape.frames);
  track_spectra_ = Tensor(backend, shape.all_frames() * MixPlan::kTracks, 2 * framing.bins());

  job_.plans = plans_.data();
  job_.batches = kPlannedSteps;
  job_.pool = pool_.samples();
  job_.rooms = pool_.room_spectra();
  job_.interpolation = interpolation_.data();
  job_.window = window_.data();
  job_.roots = roots_.data();
  job_.room_roots = room_roots_.data();
  job_.track_samples = track_samples_.data();
  job_.room_spectra = room_spectra_.data();
  job_.track_spectra = track_spectra_;
  job_.track_powers = track_powers_.data();
}

void Mixer::prepare(int64_t step, int64_t end) {
  if (first_planned_ <= step && step < end_planned_) return;
  first_planned_ = step;
  end_planned_ = std::min(round_up(step + 1, kPlannedSteps), end);
  std::vector<MixPlan> plans;
  plans.reserve(plans_.size());
  for (int64_t planned = step; planned < end_planned_; ++planned) {
    for (int clip = 0; clip < shape().clips; ++clip) plans.push_back(planner_(planned, clip));
  }
  plans_.upload(backend_, plans, step % kPlannedSteps * shape().clips);
}

void Mixer::mix(const int64_t* step, TensorView noisy, TensorView clean) const {
  MixJob job = job_;
  job.step = step;
  job.noisy = noisy;
  job.clean = clean;
  backend_.mix(job);
}

}  // namespace quell
