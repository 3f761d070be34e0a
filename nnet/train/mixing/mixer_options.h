#pragma once

#include "base/settings.h"
#include "features/framing.h"

namespace quell {

/// How long clips are, whether they are mixed or cut from fixed pairs.
struct ClipOptions {
  double seconds = 3;

  void declare(Settings& settings);
  int frames(const Framing& framing) const;
};

/// The choices that fresh mixtures are drawn from. A share is the chance that a clip has something.
struct MixerOptions {
  Range snr_db = {-5, 30};
  Range level_db = {-40, -15};
  double clean_share = 0.02;

  double noise_share = 0.7;
  double second_noise_share = 0.3;
  double babble_share = 0.3;
  Range babble_voices = {4, 8};
  double hiss_share = 0.4;
  Range hiss_slope = {0, 1.2};
  double noise_spread_db = 10;

  double speed_share = 0.7;
  Range speech_speed = {0.85, 1.15};
  Range noise_speed = {0.625, 2};
  double speech_filter_db = 6;
  double noise_filter_db = 15;
  double narrow_band_share = 0.1;
  Range narrow_band_hz = {3400, 6250};
  double room_share = 0.2;
  double distant_share = 0;
  double room_seconds = 1;

  double late_start_share = 0.3;
  double late_start_seconds = 1;
  double knock_share = 0.05;
  Range knock_db = {10, 40};
  Range knock_seconds = {0.02, 0.25};
  Range knock_slope = {0, 1.5};
  double level_change_share = 0.1;
  double level_change_db = 15;
  Range level_change_seconds = {0.01, 0.5};

  int frames_per_clip = 32;

  void declare(Settings& settings);
};

}  // namespace quell
