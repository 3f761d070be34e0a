#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/settings.h"
#include "io/audio_format.h"

namespace quell {

/// The files and folders that `quell enhance` is given.
struct EnhancePaths {
  std::vector<std::filesystem::path> in;
  std::filesystem::path out, residual, spectra, speech_times;

  /// Whether it has a folder or several files, and so writes into folders.
  bool is_folder() const;
  bool reads_a_pipe() const;
  /// Whether one file describes all the recordings. With a gap, it would no longer line up with the folder.
  bool needs_every_recording() const { return !spectra.empty() || !speech_times.empty(); }
};

/// What is done to the recordings of one call, whatever the model and the device.
struct EnhanceOptions {
  EnhancePaths paths;
  std::optional<double> limit_db;
  bool links_channels = false;
  std::optional<int> track = 0;  ///< Empty for all.
  std::optional<int> kilobits;   ///< Else the input's bit rate, or the codec's usual.
  std::optional<int> batch;      ///< How many recordings go through the network together.
  std::optional<SampleType> raw_type;
  std::optional<int> raw_rate, raw_channels;

  void declare(Settings& settings);
  /// Throws a UsageError if some contradict each other.
  void validate() const;

  std::optional<RawFormat> raw() const;
};

}  // namespace quell
