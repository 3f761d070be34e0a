#include "score/audio_figure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "features/log_spectra.h"
#include "score/html.h"

namespace quell {
namespace {

/// A byte for each pixel, from the top left, that page.js turns into a colour.
std::string levels(const Matrix& spectra, float loudest) {
  constexpr float kRange = 80 * std::numbers::ln10_v<float> / 10;  // 80 dB in natural logarithms.
  std::string bytes;
  for (int bin = spectra.cols() - 1; bin >= 0; --bin) {
    for (int64_t frame = 0; frame < spectra.rows(); ++frame)
      bytes += static_cast<char>(std::lround(255 * std::max(0.0F, 1 + (spectra(frame, bin) - loudest) / kRange)));
  }
  return bytes;
}

}  // namespace

std::string audio_figures(const AudioVersions& versions) {
  std::vector<Matrix> spectra;
  float loudest = 0;
  for (const auto& [name, audio] : versions) {
    spectra.push_back(log_power_spectra(audio.samples, Framing::standard(audio.rate)));
    loudest = std::max(loudest, std::ranges::max(spectra.back().values()));
  }
  std::string html = "<div class=\"figures\">\n";
  for (size_t i = 0; i < versions.size(); ++i) {
    const auto& [name, audio] = versions[i];
    html += fmt::format(R"(<figure><figcaption>{0} <small>{1:.1f} s, 0 to {2:g} kHz</small></figcaption>
<canvas width="{3}" height="{4}" role="img" aria-label="Spectrogram: {0}" data-levels="{5}"></canvas>
<audio controls aria-label="{0}" src="data:audio/wav;base64,{6}"></audio></figure>
)",
                        escaped(name), static_cast<double>(audio.samples.size()) / audio.rate, audio.rate / 2000.0,
                        spectra[i].rows(), spectra[i].cols(), base64(levels(spectra[i], loudest)),
                        base64(wav_bytes(audio)));
  }
  return html + "</div>\n";
}

}  // namespace quell
