#include "features/io/audio/mp3_layout.h"

#include <algorithm>
#include <array>

#include "features/io/byte_order.h"

namespace quell {
namespace {

constexpr int kId3HeaderBytes = 10;
constexpr int kMpeg1Rate = 32000;  // Lower sampling rates came with MPEG-2, which has shorter frames.

int64_t leading_tag_bytes(AudioInput& input) {
  input.seek(0);
  const std::string_view header = input.take(kId3HeaderBytes);
  if (header.size() < kId3HeaderBytes || !header.starts_with("ID3")) return 0;
  int64_t size = 0;
  for (const char byte : header.substr(6)) size = size << 7 | (byte & 0x7f);
  const bool has_footer = (header[5] & 0x10) != 0;
  return size + (has_footer ? 2 : 1) * kId3HeaderBytes;
}

int64_t trailing_tag_bytes(AudioInput& input) {
  constexpr int kId3v1Bytes = 128, kApeFooterBytes = 32;
  input.seek(input.size() - kId3v1Bytes);
  const int64_t id3v1 = input.take(3) == "TAG" ? kId3v1Bytes : 0;
  input.seek(input.size() - id3v1 - kApeFooterBytes);
  const std::string_view footer = input.take(kApeFooterBytes);
  if (footer.size() < kApeFooterBytes || !footer.starts_with("APETAGEX")) return id3v1;
  return id3v1 + kApeFooterBytes + load<uint32_t>(&footer[12], std::endian::little);
}

/// Walks the frame headers, since a file need not state its bit rate and its first frames are often silent.
int mean_bit_rate(AudioInput& input, int rate, bool starts_with_xing_frame) {
  constexpr int kMaxFrames = 10000;
  const std::span<const int> choices = mp3_kilobit_rates(rate);
  const int samples_per_frame = rate >= kMpeg1Rate ? 1152 : 576;
  int64_t sum = 0;
  int frames = 0;
  for (bool counts = !starts_with_xing_frame; frames < kMaxFrames && input.peek(4).size() >= 4; counts = true) {
    const auto header = load<uint32_t>(input.peek(4), std::endian::big);
    const size_t index = header >> 12 & 15;
    if (header >> 21 != 0x7ff || index == 0 || index > choices.size()) break;
    const int bit_rate = 1000 * choices[index - 1];
    input.skip(samples_per_frame / 8 * bit_rate / rate + (header >> 9 & 1));
    sum += counts ? bit_rate : 0;
    frames += counts ? 1 : 0;
  }
  return static_cast<int>(sum / std::max(frames, 1));
}

}  // namespace

Mp3Layout read_mp3_layout(AudioInput& input, int rate) {
  constexpr int kXingReach = 44;  // The mark follows the first frame's header and side information.
  Mp3Layout layout{leading_tag_bytes(input), trailing_tag_bytes(input)};
  input.seek(layout.leading_tag_bytes);
  const std::string_view frame = input.peek(kXingReach).substr(0, kXingReach);
  layout.states_length = frame.find("Xing") != std::string_view::npos || frame.find("Info") != std::string_view::npos;
  layout.bit_rate = mean_bit_rate(input, rate, layout.states_length);
  return layout;
}

std::span<const int> mp3_kilobit_rates(int rate) {
  static constexpr std::array kMpeg1{32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320};
  static constexpr std::array kMpeg2{8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160};
  return rate >= kMpeg1Rate ? kMpeg1 : kMpeg2;
}

}  // namespace quell
