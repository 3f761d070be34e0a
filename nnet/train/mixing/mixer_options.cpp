#include "nnet/train/mixing/mixer_options.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "nnet/train/mixing/mix_plan.h"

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
  settings.add("clip-seconds", seconds, {0.1, 60}, "the length of a fresh mixture, or of a band network's example");
}

int ClipOptions::frames(const Framing& framing) const {
  return static_cast<int>(std::ceil(seconds * framing.rate / framing.hop));
}

void MixerOptions::declare(Settings& settings) {
  const auto add_share = [&](const char* name, double& share, const char* what) {
    settings.add(name, share, {0, 1}, fmt::format("the share of clips {}", what));
  };
  settings.section("Fresh mixtures");
  add_range(settings, "snr", snr_db, {-40, 100}, "in dB, over the whole clip");
  add_range(settings, "level", level_db, {-100, 0}, "the speech's power in dB of full scale");
  add_share("clean-share", clean_share, "without a background");

  add_share("noise-share", noise_share, "with a recorded noise; one that draws no background at all gets it too");
  add_share("second-noise-share", second_noise_share, "with another");
  add_share("babble-share", babble_share, "with babble, made of the speech");
  add_range(settings, "babble-voices", babble_voices, {1, Track::kMostCuts}, "how many talk in it");
  add_share("hiss-share", hiss_share, "with coloured noise");
  add_range(settings, "hiss-slope", hiss_slope, {-2, 2}, "its colour: 0 is white, 0.5 pink and 1 brown");
  settings.add("noise-spread", noise_spread_db, {0, 60}, "the most by which a background's parts differ, in dB");

  add_share("speed-share", speed_share, "in which a recording plays at another speed");
  add_range(settings, "speech-speed", speech_speed, {0.25, 4}, "that speed, for speech");
  add_range(settings, "noise-speed", noise_speed, {0.25, 4}, "and for noise");
  settings.add("speech-filter", speech_filter_db, {0, 40},
               "the largest gain or cut of the speech's random filter, in dB");
  settings.add("noise-filter", noise_filter_db, {0, 40}, "the same for each noise");
  add_share("narrow-band-share", narrow_band_share, "with no high frequencies");
  add_range(settings, "narrow-band", narrow_band_hz, {500, 96000}, "where they end, in Hz");
  add_share("room-share", room_share, "whose speech and babble pass through one of --rooms");
  add_share("distant-share", distant_share, "whose babble and second noise pass through a room of their own");
  settings.add("room-seconds", room_seconds, {0.001, 10}, "how much of a room's response is used");

  add_share("late-start-share", late_start_share, "whose speech starts late");
  settings.add("late-start", late_start_seconds, {0, 30}, "by at most this many seconds, and at most half the clip");
  add_share("knock-share", knock_share, "with a knock on the microphone");
  add_range(settings, "knock-level", knock_db, {-20, 60}, "its power over the speech's, in dB");
  add_range(settings, "knock-seconds", knock_seconds, {0.001, 10}, "its length");
  add_range(settings, "knock-slope", knock_slope, {-2, 2}, "its colour, as for hiss-slope");
  add_share("level-change-share", level_change_share, "in which the speech, the background or both change their level");
  settings.add("level-change", level_change_db, {0, 60}, "by at most this many dB");
  add_range(settings, "level-change-seconds", level_change_seconds, {0.001, 60}, "over this time");

  settings.add("frames-per-clip", frames_per_clip, {1, 1e6}, "how many of a dense network's examples each clip gives");
}

}  // namespace quell
