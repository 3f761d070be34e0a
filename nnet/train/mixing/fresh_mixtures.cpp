#include "nnet/train/mixing/fresh_mixtures.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace quell {
namespace {

/// What all clips of a run are drawn from.
struct Palette {
  MixerOptions options;
  Framing framing;
  int samples = 0;
  double window_energy = 0;  ///< A bin's mean power over a sample's.
  Segment white_noise;
  std::vector<Segment> rooms;
};

double power_ratio(double db) { return std::pow(10, db / 10); }

/// Makes the random choices of one clip.
class ClipDraw {
 public:
  ClipDraw(const Palette& palette, const ClipOrigin& origin, uint64_t seed)
      : palette_(palette),
        options_(palette.options),
        origin_(origin),
        random_(seed, RandomUse::mixing, origin.number) {}

  MixPlan plan() {
    MixPlan plan;
    const auto background = std::span(plan.tracks).subspan<1, 4>();
    const bool has_room = chance(options_.room_share) && !palette_.rooms.empty();
    const Segment room = has_room ? any_room() : Segment();
    const double power = palette_.window_energy * power_ratio(within(options_.level_db));

    plan.tracks[0] = speech(room, power);
    if (!chance(options_.clean_share)) fill_background(background, room, power / power_ratio(within(options_.snr_db)));
    if (chance(options_.level_change_share)) change_level(plan.tracks[0], background);
    if (chance(options_.knock_share)) plan.tracks[MixPlan::kTracks - 1] = knock(power);
    if (chance(options_.narrow_band_share)) {
      plan.kept_bins =
          static_cast<int>(within(options_.narrow_band_hz) * palette_.framing.frame / palette_.framing.rate);
    }
    return plan;
  }

 private:
  bool chance(double share) { return random_.uniform() < share; }
  double within(Range range) { return random_.uniform(range.min, range.max); }
  int samples_in(Range seconds) { return static_cast<int>(within(seconds) * palette_.framing.rate); }
  Segment any_room() { return palette_.rooms[random_.below(std::ssize(palette_.rooms))]; }

  int speed_within(Range speeds) {
    if (!chance(options_.speed_share)) return kSpeedSteps;
    return static_cast<int>(std::lround(kSpeedSteps * std::exp(within({std::log(speeds.min), std::log(speeds.max)}))));
  }

  Track cut_from(Segment tape, double filter_db, int speed = kSpeedSteps, int cuts = 1) {
    constexpr Range kCutGains = {0.3, 1};
    Track track{.cut_count = cuts, .speed = speed, .end = palette_.samples};
    for (Cut& cut : std::span(track.cuts).first(cuts)) {
      cut = {tape.first + random_.below(tape.count - track.length_on_tape() + 1),
             static_cast<float>(within(kCutGains))};
    }
    for (float& db : track.filter_db) db = static_cast<float>(within({-filter_db, filter_db}));
    return track;
  }

  Track speech(Segment room, double power) {
    Track track = cut_from(origin_.speech, options_.speech_filter_db, speed_within(options_.speech_speed));
    if (chance(options_.late_start_share))
      track.begin = std::min(samples_in({0, options_.late_start_seconds}), track.end / 2);
    track.room = room;
    track.power = static_cast<float>(power);
    return track;
  }

  Track noise() { return cut_from(origin_.noise, options_.noise_filter_db, speed_within(options_.noise_speed)); }

  Track babble(Segment room) {
    const auto voices =
        static_cast<int>(within({options_.babble_voices.min, std::floor(options_.babble_voices.max) + 1}));
    Track track = cut_from(origin_.speech, options_.noise_filter_db, kSpeedSteps, voices);
    track.room = room;
    return track;
  }

  Track hiss(Range slope) {
    Track track = cut_from(palette_.white_noise, options_.noise_filter_db);
    track.slope = static_cast<float>(within(slope));
    return track;
  }

  /// The parts are unrelated, so their powers add up to `power`.
  void fill_background(std::span<Track, 4> parts, Segment room, double power) {
    if (chance(options_.second_noise_share)) parts[1] = noise();
    if (!palette_.rooms.empty() && chance(options_.distant_share)) {
      room = any_room();
      if (parts[1].cut_count > 0) parts[1].room = room;
    }
    if (chance(options_.babble_share)) parts[2] = babble(room);
    if (chance(options_.hiss_share)) parts[3] = hiss(options_.hiss_slope);
    if (chance(options_.noise_share) || std::ranges::none_of(parts, &Track::cut_count)) parts[0] = noise();
    double total = 0;
    for (Track& part : parts) {
      if (part.cut_count > 0) part.power = static_cast<float>(power_ratio(within({-options_.noise_spread_db, 0})));
      total += part.power;
    }
    for (Track& part : parts) part.power *= static_cast<float>(power / total);
  }

  void change_level(Track& speech, std::span<Track> background) {
    const Ramp ramp{
        static_cast<int>(random_.below(palette_.samples)),
        1.0F / static_cast<float>(1 + samples_in(options_.level_change_seconds)),
        static_cast<float>(std::sqrt(power_ratio(within({-options_.level_change_db, options_.level_change_db}))) - 1)};
    const int64_t spared = random_.below(3);  // The speech, the background or neither.
    if (spared != 0) speech.ramp = ramp;
    for (Track& part : background) part.ramp = spared != 1 ? ramp : Ramp();
  }

  /// A burst of coloured noise that dies away.
  Track knock(double speech_power) {
    Track track = hiss(options_.knock_slope);
    const int length = std::clamp(samples_in(options_.knock_seconds), 1, palette_.samples);
    track.begin = static_cast<int>(random_.below(palette_.samples - length + 1));
    track.end = track.begin + length;
    track.ramp = {track.begin, 1.0F / static_cast<float>(length), -1};
    track.power = static_cast<float>(speech_power * power_ratio(within(options_.knock_db)) * length / palette_.samples);
    return track;
  }

  const Palette& palette_;
  const MixerOptions& options_;
  ClipOrigin origin_;
  Random random_;
};

Take white_noise_tape(uint64_t seed, int64_t shortest) {
  constexpr int64_t kSamples = 1 << 20;
  Random random(seed, RandomUse::synthetic_data);
  std::vector<float> samples(std::max(kSamples, shortest));
  for (float& sample : samples) sample = static_cast<float>(random.normal());
  return levelled_take(samples);
}

}  // namespace

// Twice what the fastest track reads, so that even a very short tape is cut anywhere.
int64_t shortest_tape(const MixerOptions& options, int clip_samples) {
  const double fastest = std::max({1.0, options.speech_speed.max, options.noise_speed.max});
  return static_cast<int64_t>(2 * (fastest * clip_samples + kInterpolationTaps));
}

Mixer make_fresh_mixer(TrainingBackend& backend, const Framing& framing, ClipShape shape, const Recordings& recordings,
                       const MixerOptions& options, uint64_t seed) {
  const int samples = shape.frames * framing.hop;
  const Take white_noise = white_noise_tape(seed, shortest_tape(options, samples));
  AudioPool pool(backend, recordings.samples + std::ssize(white_noise), recordings.rooms);
  pool.upload(backend, white_noise, recordings.samples);

  const std::vector<float> window = framing.analysis_window();
  const double window_energy = std::inner_product(window.begin(), window.end(), window.begin(), 0.0);
  Palette palette{options,     framing, samples, window_energy, {recordings.samples, std::ssize(white_noise)},
                  pool.rooms()};
  return {backend, framing, shape, std::move(pool),
          [palette = std::move(palette), origin_of = recordings.origin_of, seed](int64_t step, int clip) {
            return ClipDraw(palette, origin_of(step, clip), seed).plan();
          }};
}

}  // namespace quell
