#include "trainer/mixing/clip_draw.h"

#include <algorithm>
#include <cmath>

#include "trainer/mixing/synthetic_sounds.h"

namespace quell {

namespace {

double power_ratio(double db) { return std::pow(10, db / 10); }

class ClipDraw {
 public:
  ClipDraw(const Palette& palette, const ClipOrigin& origin, uint64_t seed)
      : palette_(palette),
        options_(palette.options),
        origin_(origin),
        white_noise_(palette.white_noise),
        random_(seed, RandomUse::mixing, origin.number) {}

  MixPlan plan() {
    const double power = palette_.window_energy * power_ratio(within(options_.level_db));
    draw_speech(power);
    if (!chance(options_.clean_probability)) {
      draw_background(
          power / power_ratio(within(chance(options_.faint_probability) ? options_.faint_snr_db : options_.snr_db)));
    }
    if (chance(options_.level_change_probability)) change_level();
    if (chance(options_.transient_probability)) draw_transient(power);
    draw_channel();
    draw_recorder();
    if (speech().room.response.count > 0 && options_.dereverberates) add_target();
    return plan_;
  }

 private:
  bool chance(double probability) { return random_.uniform() < probability; }
  float within(Range range) { return static_cast<float>(random_.uniform(range.min, range.max)); }
  float log_within(Range range) { return static_cast<float>(log_uniform(random_, range.min, range.max)); }
  int samples_of(double seconds) const { return static_cast<int>(seconds * palette_.framing.rate); }
  Segment any_of(const std::vector<Segment>& all) { return all[random_.below(std::ssize(all))]; }
  Room room_with(double probability) {
    return chance(probability) && !palette_.rooms.empty() ? Room{any_of(palette_.rooms)} : Room();
  }
  HighPass high_pass_with(double probability) {
    return chance(probability) ? HighPass{log_within(options_.high_pass_hz), within({2, 12})} : HighPass();
  }
  Track& speech() { return plan_.tracks[MixPlan::speech]; }
  std::span<Track> background() { return {plan_.tracks + MixPlan::second_noise, plan_.tracks + MixPlan::transient}; }

  int speed_within(Range speeds) {
    return chance(options_.speed_probability) ? static_cast<int>(std::lround(kSpeedSteps * log_within(speeds)))
                                              : kSpeedSteps;
  }

  Track coloured(double filter_db) {
    Track track{.end = palette_.samples};
    for (float& db : track.colour.db) db = within({-filter_db, filter_db});
    return track;
  }

  Track cut_from(const Tape& tape, double filter_db, int speed = kSpeedSteps, int cuts = 1) {
    Track track = coloured(filter_db);
    track.speed = speed;
    while (track.cut_count < cuts) {
      track.cuts[track.cut_count++] = {tape.draw(random_, track.length_on_tape()), cuts > 1 ? within({0.4, 1}) : 1};
    }
    return track;
  }

  void draw_speech(double power) {
    constexpr double kFadeSeconds = 0.005;
    Track& track = speech() = cut_from(origin_.speech, options_.speech_filter_db, speed_within(options_.speech_speed));
    track.power = static_cast<float>(power);
    track.room = room_with(options_.room_probability);
    track.colour.high_pass = high_pass_with(options_.thin_voice_probability);
    const float fade = 1 / static_cast<float>(std::max(samples_of(kFadeSeconds), 1));
    if (chance(options_.late_start_probability)) {
      track.late_start = {0, std::min(samples_of(within({0, options_.late_start_seconds})), track.end / 2), fade};
    }
    if (chance(options_.pause_probability)) {
      const int half = std::min(samples_of(within({0, options_.pause_seconds})), track.end / 2) / 2;
      const auto middle = static_cast<int>(within({0.5, 0.85}) * static_cast<float>(track.end));
      track.pause = {middle - half, middle + half, fade};
    }
    if (chance(options_.whisper_probability)) {
      const int64_t bins = palette_.framing.frame_count(palette_.samples) * palette_.framing.bins();
      plan_.whisper = white_noise_.draw(random_, 2 * bins);
      track.colour.high_pass = {900, 4};
    }
  }

  /// The speech as a dry room would leave it.
  void add_target() {
    constexpr double kEarlySeconds = 0.015;
    constexpr double kRt60 = 0.15;
    Room& room = (plan_.tracks[MixPlan::target] = speech()).room;
    room.kept = samples_of(kEarlySeconds);
    room.db_per_sample = static_cast<float>(-60 / (kRt60 * palette_.framing.rate));
    room.response.count = std::min<int64_t>(room.response.count, samples_of(kEarlySeconds + 1.5 * kRt60));
  }

  Track noise() {
    const double kind = random_.uniform();
    if (kind < options_.hum_probability) return tones();
    if (kind < options_.hum_probability + options_.wind_probability) return wind();
    return cut_from(origin_.noise, options_.noise_filter_db, speed_within(options_.noise_speed));
  }

  /// Mains hum, the buzz of a motor, or a few steady whines.
  Track tones() {
    Track track = coloured(options_.noise_filter_db);
    const double rate = palette_.framing.rate;
    const auto add = [&](Segment period, double hertz) {
      track.cuts[track.cut_count++] = {period.first, log_within({0.1, 1}),
                                       static_cast<uint32_t>(0x1p32 * hertz / rate)};
    };
    if (chance(0.65)) {
      const double mains = chance(0.5) ? 50 : 60;
      const double hertz = chance(0.8) ? mains * within({0.98, 1.02}) : log_within({40, 400});
      add(any_of(palette_.hums), hertz);
      return track;
    }
    for (int whine = 0; whine < 3; ++whine) {
      if (whine == 0 || chance(0.5)) add(palette_.sine, log_within({200, std::min(18000.0, 0.45 * rate)}));
    }
    return track;
  }

  /// On a microphone: low noise whose level wanders.
  Track wind() {
    constexpr double kGustSeconds = 0.23;
    Track track = coloured_noise({1.2, 3});
    track.colour.knee_hertz = log_within({30, 400});
    track.gusts = {white_noise_.draw(random_, palette_.samples), 1 / static_cast<float>(samples_of(kGustSeconds)),
                   within({2, 10})};
    return track;
  }

  Track babble() {
    const auto voices = random_.uniform(options_.babble_voices.min, std::floor(options_.babble_voices.max) + 1);
    return cut_from(origin_.speech, options_.noise_filter_db, kSpeedSteps, static_cast<int>(voices));
  }

  Track coloured_noise(Range slope) {
    Track track = cut_from(white_noise_, options_.noise_filter_db);
    track.colour.slope = within(slope);
    return track;
  }

  /// The parts are unrelated, so their powers add up to `power`.
  void draw_background(double power) {
    Track* const tracks = plan_.tracks;
    const Room distant = room_with(options_.distant_probability);
    if (chance(options_.second_noise_probability)) (tracks[MixPlan::second_noise] = noise()).room = distant;
    if (chance(options_.babble_probability)) {
      (tracks[MixPlan::babble] = babble()).room = distant.response.count > 0 ? distant : speech().room;
    }
    if (chance(options_.coloured_noise_probability))
      tracks[MixPlan::coloured_noise] = coloured_noise(options_.coloured_noise_slope);
    if (chance(options_.noise_probability) || std::ranges::none_of(background(), &Track::cut_count)) {
      tracks[MixPlan::noise] = noise();
    }
    double total = 0;
    for (Track& part : background()) {
      if (part.cut_count > 0) part.power = static_cast<float>(power_ratio(within({-options_.noise_spread_db, 0})));
      total += part.power;
    }
    for (Track& part : background()) part.power *= static_cast<float>(power / total);
  }

  void change_level() {
    const Ramp ramp{static_cast<int>(random_.below(palette_.samples)),
                    1.0F / static_cast<float>(1 + samples_of(log_within(options_.level_change_seconds))),
                    amplitude_of(within({-options_.level_change_db, options_.level_change_db})) - 1};
    const int64_t spared = random_.below(3);  // The speech, the background or neither.
    if (spared != 0) speech().ramp = ramp;
    for (Track& part : background()) part.ramp = spared != 1 ? ramp : Ramp();
  }

  /// A burst of coloured noise that dies away, as a knock on the microphone does.
  void draw_transient(double speech_power) {
    Track& track = plan_.tracks[MixPlan::transient] = coloured_noise(options_.transient_slope);
    const int length = std::clamp(samples_of(within(options_.transient_seconds)), 1, palette_.samples);
    track.begin = static_cast<int>(random_.below(palette_.samples - length + 1));
    track.end = track.begin + length;
    track.ramp = {track.begin, 1.0F / static_cast<float>(length), -1};
    track.power =
        static_cast<float>(speech_power * power_ratio(within(options_.transient_db)) * length / palette_.samples);
  }

  void draw_channel() {
    plan_.high_pass = high_pass_with(options_.high_pass_probability);
    // Where the speech has no treble, the noise mostly has none either, or treble would come to mean noise.
    plan_.ends_with_speech = chance(options_.matched_bandwidth_probability);
    if (chance(options_.wide_band_probability)) plan_.highest_hertz = 8000;
    if (chance(options_.narrow_band_probability)) plan_.highest_hertz = log_within(options_.narrow_band_hz);
    if (chance(options_.muted_start_probability)) {
      plan_.muted = static_cast<int>(random_.uniform() * speech().late_start.end);
    }
  }

  void draw_recorder() {
    Recorder& recorder = plan_.recorder;
    float power = speech().power;
    for (const Track& part : background()) power += part.power;
    // Rounding adds a twelfth of a step's square.
    if (chance(options_.codec_probability))
      recorder.codec_step = std::sqrt(12.0F) * amplitude_of(-within(options_.codec_snr_db));
    const auto deviation = static_cast<float>(std::sqrt(power / palette_.window_energy));
    if (chance(options_.clipping_probability))
      recorder.ceiling = deviation * amplitude_of(within(options_.clipping_db));
    if (chance(options_.dc_probability))
      recorder.dc_offset = (chance(0.5) ? deviation : -deviation) * amplitude_of(within(options_.dc_db));
  }

  const Palette& palette_;
  const MixerOptions& options_;
  const ClipOrigin& origin_;
  Tape white_noise_;
  Random random_;
  MixPlan plan_;
};

}  // namespace

MixPlan draw_clip(const Palette& palette, const ClipOrigin& origin, uint64_t seed) {
  return ClipDraw(palette, origin, seed).plan();
}

}  // namespace quell
