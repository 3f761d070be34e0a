#include "trainer/mixing/mixer_options.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "trainer/mixing/mix_plan.h"

namespace quell {
namespace {

/// Takes "LOW,HIGH", or one number for both.
void add_range(Settings& settings, const std::string& name, Range& value, Range allowed, std::string help) {
  const auto parse = [&value, name, allowed](std::string_view text) {
    const std::vector<std::string_view> ends = split(text, ',');
    const Range given{to_number<double>(ends.front()).value_or(NAN), to_number<double>(ends.back()).value_or(NAN)};
    const bool is_in_order = allowed.min <= given.min && given.min <= given.max && given.max <= allowed.max;
    if (ends.size() > 2 || !is_in_order) {
      throw UsageError("{} must be a number, or a lowest and a highest with a comma between, from {} to {}, not '{}'",
                       name, allowed.min, allowed.max, text);
    }
    value = given;
  };
  settings.add({.name = name,
                .value_name = "LOW,HIGH",
                .help = std::move(help),
                .kind = Setting::Kind::numbers,
                .parse = parse,
                .print = [&value] { return fmt::format("{},{}", value.min, value.max); }});
}

}  // namespace

void ClipOptions::declare(Settings& settings) {
  settings.add("clip-seconds", seconds, {0.1, 60}, "the length of a dynamic mixture, or of a band network's example");
}

int ClipOptions::hops(const Framing& framing) const {
  return static_cast<int>(std::ceil(seconds * framing.rate / framing.hop));
}

void MixerOptions::declare(Settings& settings) {
  const auto add_probability = [&](const char* name, double& probability, const char* what) {
    settings.add(name, probability, {0, 1}, fmt::format("the probability of a clip {}", what));
  };
  settings.section("Dynamic mixing");
  settings.add("speech-weights", speech_weights, {1e-6, 1e6},
               "for each source of speech, a factor on how often it is heard");
  settings.add("noise-weights", noise_weights, {1e-6, 1e6}, "the same for each source of noise");
  settings.add("source-balance", source_balance, {0, 1}, "besides, a source is heard as this power of its length");
  add_range(settings, "snr", snr_db, {-40, 100}, "in dB, over the whole clip");
  add_probability("faint-share", faint_probability, "with faint-snr instead; 0 if only snr is given");
  add_range(settings, "faint-snr", faint_snr_db, {-40, 100}, "in dB");
  add_range(settings, "level", level_db, {-100, 0}, "the speech's power in dB of full scale");
  add_probability("clean-share", clean_probability, "without a background");

  add_probability("noise-share", noise_probability,
                  "with a recorded noise; one that draws no background at all gets it too");
  add_probability("second-noise-share", second_noise_probability, "with another");
  settings.add("hum-share", hum_probability, {0, 1}, "the probability that either is synthetic hum or whines instead");
  settings.add("wind-share", wind_probability, {0, 1}, "or synthetic wind");
  add_probability("babble-share", babble_probability, "with babble, made of the speech");
  add_range(settings, "babble-voices", babble_voices, {1, Track::kMostCuts}, "how many talk in it");
  add_probability("hiss-share", coloured_noise_probability, "with coloured noise");
  add_range(settings, "hiss-slope", coloured_noise_slope, {-2, 2}, "its colour: 0 is white, 0.5 pink and 1 brown");
  settings.add("noise-spread", noise_spread_db, {0, 60}, "the most by which a background's parts differ, in dB");

  add_probability("speed-share", speed_probability, "in which a recording plays at another speed");
  add_range(settings, "speech-speed", speech_speed, {0.25, 4}, "that speed, for speech");
  add_range(settings, "noise-speed", noise_speed, {0.25, 4}, "and for noise");
  settings.add("speech-filter", speech_filter_db, {0, 40},
               "the largest gain or cut of the speech's random filter, in dB");
  settings.add("noise-filter", noise_filter_db, {0, 40}, "the same for each noise");
  add_probability("whisper-share", whisper_probability, "whose speech is turned into a whisper");
  add_probability("thin-voice-share", thin_voice_probability, "whose speech has no bass");
  add_probability("high-pass-share", high_pass_probability, "with no bass at all");
  add_range(settings, "high-pass", high_pass_hz, {1, 8000}, "where the bass of either ends, in Hz");
  add_probability("matched-band-share", matched_bandwidth_probability,
                  "whose noise has no more treble than its speech");
  add_probability("wide-band-share", wide_band_probability, "that ends at 8 kHz");
  add_probability("narrow-band-share", narrow_band_probability, "with no high frequencies");
  add_range(settings, "narrow-band", narrow_band_hz, {500, 96000}, "where they end, in Hz");
  add_probability("room-share", room_probability, "whose speech and babble pass through a room");
  add_probability("distant-share", distant_probability,
                  "whose babble and second noise pass through a room of their own");
  settings.add("room-seconds", room_seconds, {0.001, 10}, "how much of a room impulse response is used");

  settings.add("synthetic-rooms", synthetic_rooms, {0, 1e4}, "how many synthetic responses join those of --rooms");
  settings.add("dereverberate", dereverberates, "leave the target only what a dry room would add");
  add_probability("late-start-share", late_start_probability, "whose speech starts late");
  settings.add("late-start", late_start_seconds, {0, 30}, "by at most this many seconds, and at most half the clip");
  settings.add("muted-start-share", muted_start_probability, {0, 1},
               "the probability that such a clip opens with digital silence");
  add_probability("pause-share", pause_probability, "with a pause in its speech");
  settings.add("pause", pause_seconds, {0, 30}, "of at most this many seconds, and at most half the clip");
  add_probability("knock-share", transient_probability, "with a transient, such as a knock on the microphone");
  add_range(settings, "knock-level", transient_db, {-20, 60}, "its power over the speech's, in dB");
  add_range(settings, "knock-seconds", transient_seconds, {0.001, 10}, "its length");
  add_range(settings, "knock-slope", transient_slope, {-2, 2}, "its colour, as for hiss-slope");
  add_probability("level-change-share", level_change_probability,
                  "in which the speech, the background or both change their level");
  settings.add("level-change", level_change_db, {0, 60}, "by at most this many dB");
  add_range(settings, "level-change-seconds", level_change_seconds, {0.001, 60}, "over this time");

  add_probability("codec-share", codec_probability, "whose noisy side is quantised as by a transform codec");
  add_range(settings, "codec-snr", codec_snr_db, {0, 60}, "in each of its bands, in dB");
  add_probability("clipping-share", clipping_probability, "whose noisy side clips, for a band network");
  add_range(settings, "clipping-level", clipping_db, {-20, 40}, "this many dB over its mean power");
  add_probability("dc-share", dc_probability, "whose noisy side has a DC offset, for a band network");
  add_range(settings, "dc-level", dc_db, {-60, 40}, "the same for that");

  settings.add("frames-per-clip", frames_per_clip, {1, 1e6}, "how many of a dense network's examples each clip gives");
}

}  // namespace quell
