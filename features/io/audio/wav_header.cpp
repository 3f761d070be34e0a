#include "features/io/audio/wav_header.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/arithmetic.h"
#include "base/error.h"
#include "features/io/audio/samples.h"
#include "features/io/audio/wav_metadata.h"
#include "features/io/byte_order.h"

namespace quell {
namespace {

constexpr std::endian kOrder = std::endian::little;
constexpr int kRiffBytes = 12;
constexpr uint32_t kUnknownSize = 0xffffffff;

// The format tags of the "fmt " chunk. An extensible one has the real tag at the start of a GUID.
constexpr uint16_t kInteger = 1, kFloat = 3, kALaw = 6, kMuLaw = 7, kExtensible = 0xfffe;
constexpr std::string_view kGuidEnd("\x00\x00\x00\x00\x10\x00\x80\x00\x00\xaa\x00\x38\x9b\x71", 14);
constexpr size_t kPlainFormatBytes = 16, kExtensibleFormatBytes = 40;

uint16_t tag_of(SampleType type) {
  if (type == SampleType::a_law) return kALaw;
  if (type == SampleType::mu_law) return kMuLaw;
  return is_floating(type) ? kFloat : kInteger;
}

void parse_format(std::string_view chunk, WavHeader& header) {
  AudioFormat& format = header.format;
  auto tag = load<uint16_t>(chunk, kOrder);
  format.channels = load<uint16_t>(&chunk[2], kOrder);
  format.rate = load<int32_t>(&chunk[4], kOrder);
  const int frame_bytes = load<uint16_t>(&chunk[12], kOrder);
  const int sample_bytes = divide_up<int>(load<uint16_t>(&chunk[14], kOrder), 8);
  if (tag == kExtensible && chunk.size() >= kExtensibleFormatBytes) {
    format.speaker_mask = load<uint32_t>(&chunk[20], kOrder);
    tag = load<uint16_t>(&chunk[24], kOrder);
  }
  using enum SampleType;
  header.has_plain_samples = false;
  for (const SampleType type : {int8, int16, int24, int32, int64, float32, float64, mu_law, a_law}) {
    if (tag_of(type) != tag || bytes_of(type) != sample_bytes) continue;
    format.sample_type = type;
    header.has_plain_samples = frame_bytes == sample_bytes * format.channels;
  }
}

/// Programs that cannot go back to the header write the largest size, or one just up to 2 GiB.
bool is_stand_in(uint32_t size) { return size == kUnknownSize || (size >= 0x7fff0000 && size <= 0x80000000); }

std::string format_chunk(const AudioFormat& format) {
  const int sample_bytes = bytes_of(format.sample_type);
  const uint16_t tag = tag_of(format.sample_type);
  // Many simple readers know only the plain form, so it serves wherever it can.
  const bool is_extensible = format.channels > 2;
  std::string bytes;
  append_number<uint16_t>(bytes, is_extensible ? kExtensible : tag, kOrder);
  append_number<uint16_t>(bytes, format.channels, kOrder);
  append_number<uint32_t>(bytes, format.rate, kOrder);
  append_number<uint32_t>(bytes, format.rate * format.channels * sample_bytes, kOrder);
  append_number<uint16_t>(bytes, format.channels * sample_bytes, kOrder);
  append_number<uint16_t>(bytes, 8 * sample_bytes, kOrder);
  if (is_extensible) {
    append_number<uint16_t>(bytes, kExtensibleFormatBytes - kPlainFormatBytes - 2, kOrder);
    append_number<uint16_t>(bytes, 8 * sample_bytes, kOrder);
    append_number<uint32_t>(bytes, format.speaker_mask, kOrder);
    append_number<uint16_t>(bytes, tag, kOrder);
    bytes += kGuidEnd;
  } else if (tag != kInteger) {
    append_number<uint16_t>(bytes, 0, kOrder);  // The size of an extension that is not there.
  }
  return riff_chunk("fmt ", bytes);
}

}  // namespace

bool is_at_wav_header(AudioInput& input) {
  const std::string_view start = input.peek(kRiffBytes);
  return start.size() >= kRiffBytes && start.substr(8, 4) == "WAVE" &&
         (start.starts_with("RIFF") || start.starts_with("RF64") || start.starts_with("BW64"));
}

WavHeader read_wav_header(AudioInput& input) {
  input.skip(kRiffBytes);
  WavHeader header;
  bool has_format = false;
  for (int chunks = 0;; ++chunks) {
    const std::string_view start = input.take(kChunkHeaderBytes);
    if (start.size() < kChunkHeaderBytes) break;
    const std::string id(start.substr(0, 4));
    const auto size = load<uint32_t>(&start[4], kOrder);
    if (id == "data" && has_format) {
      if (!header.data_bytes && !is_stand_in(size)) header.data_bytes = size;
      // Both a pipe's writer and a recorder that died leave a zero; only the second deserves a warning.
      if (header.data_bytes == 0 && !input.is_file()) header.data_bytes.reset();
      return header;
    }
    if (chunks == kMaxWavChunks)
      throw FileError(input.name(), "its WAV header has more than the limit of {} chunks", kMaxWavChunks);
    const size_t wanted = std::min<size_t>(size, kExtensibleFormatBytes);
    const std::string_view body = input.peek(wanted).substr(0, wanted);
    if (id == "fmt " && body.size() >= kPlainFormatBytes) {
      parse_format(body, header);
      has_format = true;
    } else if (id == "ds64" && body.size() >= 16) {
      const auto data_bytes = load<int64_t>(&body[8], kOrder);
      if (data_bytes >= 0 && data_bytes < std::numeric_limits<int64_t>::max() / 2) header.data_bytes = data_bytes;
    }
    read_wav_metadata(input, id, size, header.format);
  }
  throw FileError(input.name(), "holds no audio: its WAV header has no {} chunk", has_format ? "data" : "format");
}

std::string wav_header(const AudioFormat& format, std::optional<int64_t> data_bytes, bool is_rf64) {
  const auto size_field = [&](int64_t size) {
    std::string bytes;
    append_number<uint32_t>(bytes, data_bytes && !is_rf64 ? size : kUnknownSize, kOrder);
    return bytes;
  };
  const int64_t data = data_bytes.value_or(0);
  const int64_t frames = data / (format.channels * bytes_of(format.sample_type));
  std::string chunks = format_chunk(format);
  if (data_bytes && tag_of(format.sample_type) != kInteger) chunks += riff_chunk("fact", size_field(frames));
  chunks += wav_metadata(format) + "data" + size_field(data);

  const int64_t riff_bytes = 4 + (is_rf64 ? kRf64ExtraBytes : 0) + std::ssize(chunks) + round_up(data, 2);
  if (!is_rf64) return "RIFF" + size_field(riff_bytes) + "WAVE" + chunks;
  std::string sizes;
  append_numbers<int64_t>(sizes, std::array{riff_bytes, data, frames}, kOrder);
  append_number<uint32_t>(sizes, 0, kOrder);  // No other chunk needs 64 bits.
  return "RF64" + size_field(riff_bytes) + "WAVE" + riff_chunk("ds64", sizes) + chunks;
}

}  // namespace quell
