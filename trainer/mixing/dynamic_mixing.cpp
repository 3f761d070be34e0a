#include "trainer/mixing/dynamic_mixing.h"

#include <algorithm>
#include <numeric>

#include "trainer/mixing/clip_draw.h"
#include "trainer/mixing/synthetic_sounds.h"

namespace quell {

void Tape::weigh(Segment stretch, double weight) {
  stretches_.push_back(stretch);
  weights_so_far_.push_back((weights_so_far_.empty() ? 0 : weights_so_far_.back()) +
                            weight * static_cast<double>(stretch.count));
}

// A cut is drawn by its middle, so that it runs as far into the stretch before as into the one after.
int64_t Tape::draw(Random& random, int64_t length) const {
  const int64_t starts = span_.count - length + 1;
  if (stretches_.empty()) return span_.first + random.below(starts);
  const auto chosen = std::ranges::lower_bound(weights_so_far_, random.uniform(0, weights_so_far_.back()));
  const Segment stretch = stretches_[chosen - weights_so_far_.begin()];
  const int64_t start = stretch.first + random.below(stretch.count) - length / 2 - span_.first;
  if (start >= 0 && start < starts) return span_.first + start;
  // One that would stick out starts anywhere near that end, so that a short tape does not give one cut again and again.
  const int64_t inwards = random.below(std::min(length, starts));
  return span_.first + (start < 0 ? inwards : starts - 1 - inwards);
}

// Twice what the fastest track reads, so that even a very short tape is cut anywhere.
int64_t shortest_tape(const MixerOptions& options, int clip_samples) {
  const double fastest = std::max({1.0, options.speech_speed.max, options.noise_speed.max});
  return static_cast<int64_t>(2 * (fastest * clip_samples + kInterpolationTaps));
}

Mixer make_dynamic_mixer(TrainingBackend& backend, const Framing& framing, int clips, int samples,
                         const Recordings& recordings, const MixerOptions& options, uint64_t seed) {
  constexpr int64_t kWhiteNoiseSamples = 1 << 20;
  constexpr int kHums = 256;

  Take extras;
  const auto add = [&](const Take& take) {
    extras.insert(extras.end(), take.begin(), take.end());
    return Segment{recordings.samples + std::ssize(extras) - std::ssize(take), std::ssize(take)};
  };
  const std::vector<float> window = framing.analysis_window();
  Palette palette{options, framing, samples, std::inner_product(window.begin(), window.end(), window.begin(), 0.0)};
  Random random(seed, RandomUse::synthetic_data);
  const int64_t whisper_samples = 2 * framing.frame_count(samples) * framing.bins();
  palette.white_noise = add(
      white_noise_tape(random, std::max({kWhiteNoiseSamples, shortest_tape(options, samples), 2 * whisper_samples})));
  palette.sine = add(sine_period());
  while (palette.hums.size() < kHums) palette.hums.push_back(add(hum_period(random)));

  MixerSize size{clips, samples};
  size.has_recorder = options.codec_probability + options.clipping_probability + options.dc_probability > 0;
  if (options.room_probability > 0 || options.distant_probability > 0) {
    for (const Take& room : recordings.rooms) palette.rooms.push_back(add(room));
    const int longest = std::max(static_cast<int>(options.room_seconds * framing.rate), 1);
    for (int i = 0; i < options.synthetic_rooms; ++i)
      palette.rooms.push_back(add(synthetic_room(random, framing.rate, longest)));
    for (const Segment room : palette.rooms)
      size.longest_room = std::max(size.longest_room, static_cast<int>(room.count));
  }

  AudioPool pool(backend, recordings.samples + extras.size());
  pool.upload(backend, extras, recordings.samples);
  return {backend, framing, size, std::move(pool),
          [palette = std::move(palette), origin_of = recordings.origin_of, seed](int64_t step, int clip) {
            return draw_clip(palette, origin_of(step, clip), seed);
          }};
}

}  // namespace quell
