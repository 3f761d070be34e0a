#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "features/io/audio/process.h"
#include "features/io/audio_format.h"

namespace quell {

/// The arguments of a call to ffmpeg or ffprobe, which are kept quiet and to local files.
class FfmpegCall {
 public:
  explicit FfmpegCall(std::string program) : arguments_{std::move(program), "-v", "error"} {}

  FfmpegCall& add(std::initializer_list<std::string> arguments);
  FfmpegCall& add_input(const std::filesystem::path& path);

  const std::vector<std::string>& arguments() const { return arguments_; }

 private:
  std::vector<std::string> arguments_;
};

/// How ffmpeg is told that a name is a file's, whatever dash or colon it holds.
std::string file_url(const std::filesystem::path& path);

/// The first few of the messages of an ffmpeg that has finished, as one line.
std::string complaint_of(const Process& ffmpeg);

/// What ffprobe finds in a file.
struct MediaInfo {
  AudioFormat format;  ///< Of the first sound track.
  int sound_tracks = 0;
  double start_seconds = 0;  ///< The time of the earliest track's start.
  double seconds = 0;
};

/// Throws a FileError if the file has no sound that ffmpeg knows.
MediaInfo probe_media(const std::filesystem::path& path);

/// The time, on the file's own clock, of the first sample that decoding gives.
double probe_sound_start(const std::filesystem::path& path);

}  // namespace quell
