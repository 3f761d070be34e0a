#include "enhance/files/speech_times.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/extension.h"

namespace quell {
namespace {

// In seconds.
constexpr double kLongestGap = 0.3, kShortestStretch = 0.15;

}  // namespace

bool is_rttm(const std::filesystem::path& path) { return extension_of(path) == ".rttm"; }

// A frame stands for the hop around its middle.
void SpeechTimes::add_frame(float probability) {
  const double start = (static_cast<double>(frames_++ * framing_.hop) - framing_.overlap() / 2.0) / framing_.rate;
  if (probability <= 0.5F) return;
  if (stretches_.empty() || start - stretches_.back().end > kLongestGap) stretches_.push_back({std::max(start, 0.0)});
  stretches_.back().end = start + static_cast<double>(framing_.hop) / framing_.rate;
}

std::string SpeechTimes::lines(const std::filesystem::path& path, std::string name, double seconds) const {
  std::ranges::replace_if(name, [](uint8_t byte) { return byte <= ' '; }, '_');  // Blanks part RTTM's fields.
  std::string text;
  for (auto [start, end] : stretches_) {
    end = std::min(end, seconds);
    if (end - start < kShortestStretch) continue;
    text += is_rttm(path)
                ? fmt::format("SPEAKER {} 1 {:.3f} {:.3f} <NA> <NA> speech <NA> <NA>\n", name, start, end - start)
                : fmt::format("{:.3f}\t{:.3f}\tspeech\n", start, end);
  }
  return text;
}

}  // namespace quell
