#pragma once

#include <vector>

#include "base/settings.h"
#include "features/framing.h"

namespace quell {

/// How long clips are, whether they are mixed or cut from fixed pairs.
struct ClipOptions {
  double seconds = 4;

  void declare(Settings& settings);
  int hops(const Framing& framing) const;
};

/// The choices that dynamic mixtures are drawn from. A probability is that of a clip having something.
struct MixerOptions {
  std::vector<double> speech_weights, noise_weights;  ///< One for each source, or none.
  double source_balance = 0.5;

  Range level_db = {-40, -15};
  Range snr_db = {-5, 22};
  double faint_probability = 0.2;
  Range faint_snr_db = {22, 45};
  double clean_probability = 0.05;

  double noise_probability = 0.75;
  double second_noise_probability = 0.3;
  double hum_probability = 0.09;
  double wind_probability = 0.04;
  double babble_probability = 0.3;
  Range babble_voices = {4, 8};
  double coloured_noise_probability = 0.4;
  Range coloured_noise_slope = {0, 1.2};
  double noise_spread_db = 12;

  double speed_probability = 0.5;
  Range speech_speed = {0.85, 1.15};
  Range noise_speed = {0.7, 1.4};
  double speech_filter_db = 6;
  double noise_filter_db = 12;
  double whisper_probability = 0.02;
  double thin_voice_probability = 0.1;

  double high_pass_probability = 0.12;
  Range high_pass_hz = {80, 700};
  double matched_bandwidth_probability = 0.85;
  double wide_band_probability = 0.17;
  double narrow_band_probability = 0.13;
  Range narrow_band_hz = {2800, 16000};

  double room_probability = 0.35;
  double distant_probability = 0.6;
  double room_seconds = 1;
  int synthetic_rooms = 384;
  bool dereverberates = true;

  double late_start_probability = 0.3;
  double late_start_seconds = 1.5;
  double muted_start_probability = 0.1;
  double pause_probability = 0.15;
  double pause_seconds = 1.5;

  double transient_probability = 0.05;
  Range transient_db = {10, 40};
  Range transient_seconds = {0.02, 0.25};
  Range transient_slope = {0, 1.5};

  double level_change_probability = 0.2;
  double level_change_db = 12;
  Range level_change_seconds = {0.01, 1};

  double codec_probability = 0;
  Range codec_snr_db = {5, 20};
  double clipping_probability = 0;
  Range clipping_db = {3, 15};
  double dc_probability = 0;
  Range dc_db = {-20, 20};

  int frames_per_clip = 32;

  void declare(Settings& settings);
};

}  // namespace quell
