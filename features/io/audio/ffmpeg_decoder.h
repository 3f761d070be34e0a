#pragma once

#include <memory>
#include <string>

#include "base/reporter.h"
#include "features/io/audio/coders.h"

namespace quell {

/// Why ffmpeg is called on a file, and what it must do differently.
struct FfmpegJob {
  std::string reason;              ///< For the error where it is not installed.
  bool ignore_wav_length = false;  ///< The header is stale.
  int rate = 0, channels = 0;      ///< To match what was read before; 0 for the file's own.
};

/// Reads the first sound track of a file through ffmpeg. Without ffmpeg, the error gives the converting command.
std::unique_ptr<AudioDecoder> open_with_ffmpeg(const std::filesystem::path& path, const FfmpegJob& job,
                                               Reporter& reporter);

}  // namespace quell
