#include "trainer/mixing/mixer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "trainer/team_job.h"

namespace quell {
namespace {

using std::numbers::pi;

// Enough that the copies cost a GPU nothing, and few enough that it never waits long for the planner.
constexpr int kPlannedSteps = 8;
// One step's clips may be finished after the next step is planned.
constexpr int kHeldSteps = 2 * kPlannedSteps;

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

/// Longer blocks make fewer products, up to the longest transform that a GPU takes.
int room_block_at(int rate) { return static_cast<int>(std::min(std::bit_ceil<unsigned>(rate / 32), 2048U)); }

std::vector<float> two_halves(int block, float first) {
  std::vector<float> window(block, first);
  window.resize(2 * block, 1);
  return window;
}

}  // namespace

Mixer::Reverberation::Reverberation(TrainingBackend& backend, int block, const MixerSize& size)
    : blocks(divide_up(size.samples, block)),
      response_blocks(divide_up(size.longest_room, block)),
      whole(backend, two_halves(block, 1), block),
      second_half(backend, two_halves(block, 0), block),
      responses(backend, std::min<int>(size.tracks, MixPlan::noise) * size.clips, size.longest_room),
      response_spectra(backend, responses.view().rows * response_blocks, 2 * block + 2),
      dry(backend, responses.view().rows * blocks, 2 * block + 2),
      wet(backend, responses.view().rows * blocks, 2 * block + 2) {}

Mixer::Mixer(TrainingBackend& backend, const Framing& framing, const MixerSize& size, AudioPool pool,
             ClipPlanner planner)
    : backend_(backend),
      hop_(framing.hop),
      has_recorder_(size.has_recorder),
      pool_(std::move(pool)),
      planner_(std::move(planner)),
      plans_(backend, kHeldSteps * size.clips),
      batch_{
          {size.clips, static_cast<int>(framing.frame_count(size.samples))}, framing.rate, plans_.data(), kHeldSteps},
      stft_(backend, framing),
      interpolation_(backend, interpolation_table()) {
  if (size.longest_room > 0) rooms_.emplace(backend, room_block_at(framing.rate), size);
  const int signals = size.tracks * size.clips;
  const auto place = [&]<class T>(Buffer<T>& buffer, int count) { return (buffer = Buffer<T>(backend, count)).data(); };
  batch_.pool = pool_.data();
  batch_.interpolation = interpolation_.data();
  batch_.samples = samples_ = Tensor(backend, signals, size.samples);
  batch_.filters = filters_ = Tensor(backend, signals, framing.bins());
  batch_.spectra = spectra_ = Tensor(backend, signals * shape().frames, 2 * framing.bins());
  batch_.is_used = place(is_used_, signals);
  batch_.has_room = place(has_room_, signals);
  batch_.gains = place(gains_, signals);
  batch_.frame_powers = place(frame_powers_, signals * shape().frames);
  batch_.run_energies = place(run_energies_, size.clips * batch_.runs());
  batch_.step_powers = place(step_powers_, size.clips * MixBatch::kBandwidthSteps);
  noisy_ = Tensor(backend, shape().all_frames(), 2 * framing.bins());
  clean_ = Tensor(backend, shape().all_frames(), 2 * framing.bins());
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
  plans_.upload(backend_, plans, step % kHeldSteps * shape().clips);
}

MixBatch Mixer::batch_at(const int64_t* step) const {
  MixBatch batch = batch_;
  batch.step = step;
  return batch;
}

void Mixer::reverberate(const MixBatch& batch) const {
  const Reverberation& rooms = *rooms_;
  const TensorView samples = batch.samples.first_rows(rooms.responses.view().rows);
  backend_.run({RenderResponses{batch, rooms.responses}});
  rooms.second_half.analyse(rooms.responses, rooms.response_spectra, batch.has_room);
  rooms.whole.analyse(samples, rooms.dry, batch.has_room);
  backend_.run(
      {ApplyResponses{batch, rooms.blocks, rooms.response_blocks, rooms.dry, rooms.response_spectra, rooms.wet}});
  rooms.second_half.synthesise(rooms.wet, samples, batch.has_room);
}

void Mixer::mix_spectra(const int64_t* step, TensorView noisy, TensorView clean) const {
  require_shape(noisy, shape().all_frames(), batch_.spectra.cols, "a batch of noisy spectra");
  require_shape(clean, noisy.rows, noisy.cols, "a batch of clean spectra");
  const MixBatch batch = batch_at(step);
  backend_.run({RenderTracks{batch}});
  if (rooms_) reverberate(batch);
  stft_.analyse(batch.samples, batch.spectra, batch.is_used);
  backend_.run({MeasureBandwidth{batch}});
  backend_.run({DesignFilters{batch}});
  backend_.run({MeasureTracks{batch}});
  backend_.run({FindGains{batch, static_cast<float>(batch.samples.cols) / static_cast<float>(hop_)}});
  backend_.run({AddTracks{batch, noisy, clean}});
  if (has_recorder_) backend_.run({QuantiseFrames{batch, noisy}});
}

void Mixer::finish_samples(const int64_t* step, TensorView noisy, TensorView clean) const {
  require_shape(noisy, shape().clips, batch_.samples.cols, "a batch of noisy clips");
  require_shape(clean, noisy.rows, noisy.cols, "a batch of clean clips");
  stft_.synthesise(noisy_, noisy);
  stft_.synthesise(clean_, clean);
  if (has_recorder_) backend_.run({RecordSamples{batch_at(step), noisy}});
  backend_.run({MuteStarts{batch_at(step), noisy, clean}});
}

}  // namespace quell
