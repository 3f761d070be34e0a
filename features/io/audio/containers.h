#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace quell {

/// A kind of file that we write, and how. Reading goes by a file's contents instead.
struct Container {
  enum class Writer { wav, sndfile, ffmpeg };

  std::string_view extension;
  Writer writer;
  int sndfile_type = 0;    ///< One of libsndfile's major formats.
  std::string_view muxer;  ///< ffmpeg's name for it.
  std::string_view codec;  ///< The lossy codec that serves unless the input's can be kept.
  bool holds_video = false;
};

/// The container that the name's extension stands for, or null.
const Container* find_container(const std::filesystem::path& path);

/// All extensions, for a message.
std::string container_extensions();

}  // namespace quell
