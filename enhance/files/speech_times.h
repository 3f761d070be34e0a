#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "features/framing.h"

namespace quell {

bool is_rttm(const std::filesystem::path& path);

/// Joins the frames of one recording that are more likely speech than not into stretches.
class SpeechTimes {
 public:
  explicit SpeechTimes(const Framing& framing) : framing_(framing) {}

  void add_frame(float probability);
  /// As RTTM if `path` says so, and else as Audacity's labels. The recording lasts `seconds`.
  std::string lines(const std::filesystem::path& path, std::string name, double seconds) const;

 private:
  struct Stretch {
    double start, end;
  };

  Framing framing_;
  int64_t frames_ = 0;
  std::vector<Stretch> stretches_;
};

}  // namespace quell
