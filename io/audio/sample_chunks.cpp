#include "io/audio/sample_chunks.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "io/byte_order.h"

namespace quell {

bool SampleChunks::is_wav(std::string_view start) {
  return start.size() >= 12 && start.substr(8, 4) == "WAVE" &&
         std::ranges::count(std::array{"RIFF", "RIFX", "RF64", "BW64"}, start.substr(0, 4)) > 0;
}

SampleChunks::SampleChunks(AudioInput& input, int64_t bytes) : end(input.position + bytes), input_(input) {
  size = -1;
  if (input.position > 0) return;
  header = input.peek(12);
  if (header.starts_with("FORM") || header.starts_with("RIFX")) order_ = std::endian::big;
  input.position = 12;
  if (!find_data()) throw FileError(input.name, "{}", input.fault.empty() ? "has no data chunk" : input.fault);
}

SampleChunks::SampleChunks(AudioInput& input, const RawFormat& raw)
    : header(raw_wav_header(raw)), end(kNoEnd), input_(input) {
  size = -1;
}

// Samples seldom spell four letters, and then hardly ever a small size.
bool SampleChunks::is_chunk(std::string_view start) const {
  const auto is_letter = [](uint8_t byte) { return std::isalnum(byte) != 0 || byte == ' ' || byte == '_'; };
  return start.size() >= 8 && std::ranges::all_of(start.substr(0, 4), is_letter) &&
         (load<uint32_t>(&start[4], order_) < 1 << 25 || is_wav(start) || start.starts_with("data"));
}

bool SampleChunks::find_data() {
  const bool is_first = format_.empty();
  int64_t wide_size = -1;
  for (int count = 0; count <= kMaxWavChunks; ++count) {
    if (input_.peek(1).starts_with('\0')) ++input_.position;  // Padding, which some programs leave out.
    if (input_.peek(8).size() < 8 || !(is_first || is_chunk(input_.peek(12)))) return false;
    const std::string id(input_.peek(4));
    const int64_t bytes = !is_first && is_wav(input_.peek(12)) ? 4 : load<uint32_t>(input_.peek(8).substr(4), order_);
    chunks.emplace(id, input_.position);
    const bool is_kept = (id == "fmt " || id == "COMM" || id == "ds64" || id == "LIST") && bytes < kMaxLineBytes / 16;
    const std::string chunk(input_.peek(is_kept ? 8 + bytes : (id == "SSND" ? 12 : 8)));
    if (is_first && (is_kept || id == "data")) header += chunk + std::string(chunk.size() % 2, '\0');
    input_.position += 8;
    if (id == "ds64" && chunk.size() >= 24) wide_size = std::min(load<uint64_t>(&chunk[16], order_), uint64_t{1} << 60);
    if (id == "fmt " || id == "COMM") {
      if (!is_first && chunk != format_) input_.fault = "a file of another format is joined on to it";
      format_ = chunk;
    } else if ((id == "data" || id == "SSND") && !format_.empty()) {
      // Programs that cannot go back to the header write zero, the largest size, or one just up to 2 GiB.
      const bool is_unknown = bytes == UINT32_MAX || (bytes >= 0x7fff0000 && bytes <= 0x80000000);
      end = wide_size < 0 && is_unknown ? kNoEnd : input_.position + (wide_size < 0 ? bytes : wide_size);
      if (end == input_.position && input_.size < 0) end = kNoEnd;
      if (chunk.size() == 12) input_.position += int64_t{8} + load<uint32_t>(&chunk[8], order_);
      return input_.fault.empty();
    }
    input_.position += bytes;
  }
  input_.fault = fmt::format("has more than the limit of {} chunks", kMaxWavChunks);
  return false;
}

bool SampleChunks::find_more() {
  constexpr size_t kMaxPadding = 4096;  // Some recorders fill the last sector with zeros.
  std::string_view rest = input_.peek(kMaxPadding);
  if (format_.empty() || (rest.size() < kMaxPadding && rest.find_first_not_of('\0') == std::string::npos)) return false;
  if (rest.starts_with('\0')) rest.remove_prefix(1);
  if (rest.size() < 8 || rest.starts_with("ID3\3") || rest.starts_with("ID3\4") || rest.starts_with("ID3\2") ||
      rest.starts_with("APETAGEX") || (rest.starts_with("TAG") && rest.size() == 128))
    return false;
  if (is_chunk(rest)) return find_data();
  input_.damage = "its header gives too short a length, as when a recorder stops suddenly; read all of it";
  end = kNoEnd;
  return true;
}

int64_t SampleChunks::read(char* bytes, int64_t count) {
  if (const size_t given = header.copy(bytes, count); given > 0 || is_held) {
    header.erase(0, given);
    return static_cast<int64_t>(given);
  }
  while (input_.position >= end) {
    if (find_more()) continue;
    format_.clear();  // Nothing more is looked for.
    return 0;
  }
  count = input_.read(bytes, std::min(count, end - input_.position));
  if (count == 0 && end != kNoEnd) input_.damage = "cut short; read what is there";
  return count;
}

std::string raw_wav_header(const RawFormat& format, std::optional<uint32_t> bytes) {
  constexpr std::endian kOrder = std::endian::little;
  const bool is_float = format.sample_type == SampleType::float32;
  const int tag = is_float ? 3 : 1, bits = is_float ? 32 : 16, frame_bytes = bits / 8 * format.channels;
  std::string header = "RIFF";
  append_number<uint32_t>(header, bytes ? *bytes + 36 : UINT32_MAX, kOrder);
  append_numbers<int32_t>(
      header += "WAVEfmt ",
      std::array{16, format.channels << 16 | tag, format.rate, format.rate * frame_bytes, bits << 16 | frame_bytes},
      kOrder);
  append_number<uint32_t>(header += "data", bytes.value_or(UINT32_MAX), kOrder);
  return header;
}

void set_wav_sizes(OutputFile& file, int64_t start, int64_t bytes, int64_t frames, int64_t max_bytes) {
  const auto stored = [](auto number) {
    std::string text;
    append_number<decltype(number)>(text, number, std::endian::little);
    return text;
  };
  const bool is_wide = file.size() > max_bytes;
  file.write_at(4, stored(static_cast<uint32_t>(is_wide ? UINT32_MAX : file.size() - 8)));
  file.write_at(start - 4, stored(static_cast<uint32_t>(is_wide ? UINT32_MAX : bytes)));
  if (!is_wide) return;
  // Moving the rare huge file spares all others a spacer chunk, which readers that skip 44 bytes take for sound.
  file.open_gap(12, 36);
  file.write_at(0, "RF64");
  file.write_at(12, "ds64" + stored(28) + stored(file.size() - 8) + stored(bytes) + stored(frames) + stored(0));
}

}  // namespace quell
