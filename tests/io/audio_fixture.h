#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "base/read_file.h"
#include "base/text.h"
#include "io/audio_writer.h"
#include "io/output_file.h"
#include "tests/support/errors.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/warning_log.h"

namespace quell {

struct Recording {
  AudioFormat format;
  std::vector<float> samples;
};

/// Speech with a little noise, on the steps of 16 bits, and different in each channel.
inline Recording make_recording(int64_t frames, AudioFormat format = {}) {
  Recording recording{std::move(format)};
  const int channels = recording.format.channels;
  const std::vector<float> speech = synthetic_speech(frames, recording.format.rate, 1);
  recording.samples = white_noise(frames * channels, 0.001, 2);
  for (int64_t i = 0; i < frames * channels; ++i)
    recording.samples[i] =
        std::round((recording.samples[i] + speech[i / channels] / (1 + i % channels)) * 32768) / 32768;
  return recording;
}

/// How far below `wanted` its difference from the start of `got` is, in dB. A shift in time spoils it.
inline double fidelity(std::span<const float> wanted, std::span<const float> got) {
  double signal = 0;
  double error = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    signal += std::pow(wanted[i], 2);
    error += std::pow(wanted[i] - (i < got.size() ? got[i] : 0), 2);
  }
  return 10 * std::log10(signal / error);
}

class AudioTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(log.take(), "") << "a warning that the test did not expect"; }

  std::string path(const std::string& name) const { return folder / name; }

  Recording read(const std::string& name, const std::optional<RawFormat>& raw = {}) {
    AudioReader reader(path(name), log, raw);
    Recording recording{reader.format()};
    std::vector<float> block(1001);
    for (std::span<float> got; !(got = reader.read(block)).empty();)
      recording.samples.insert(recording.samples.end(), got.begin(), got.end());
    return recording;
  }

  void write(const std::string& name, const Recording& recording, const std::optional<RawFormat>& raw = {}) {
    AudioWriter writer(path(name), recording.format, log, raw);
    writer.write(recording.samples);
    writer.commit();
  }

  std::string bytes(const std::string& name) const { return read_file(path(name)); }
  void put(const std::string& name, std::string_view content) const { write_file(path(name), content); }

  ScratchFolder folder;
  WarningLog log;
};

}  // namespace quell
