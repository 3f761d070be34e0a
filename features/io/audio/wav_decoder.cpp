#include "features/io/audio/wav_decoder.h"

#include <algorithm>

#include "base/error.h"
#include "features/io/audio/format_limits.h"
#include "features/io/audio/samples.h"
#include "features/io/audio/wav_metadata.h"
#include "features/io/byte_order.h"

namespace quell {
namespace {

uint32_t chunk_size(std::string_view start) { return load<uint32_t>(&start[4], std::endian::little); }

/// Samples seldom spell four letters, and then hardly ever a small size.
bool starts_with_chunk(std::string_view bytes) {
  constexpr uint32_t kMaxBytes = 1 << 25;
  const auto is_letter = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
           byte == ' ' || byte == '_';
  };
  return bytes.size() >= kChunkHeaderBytes && std::ranges::all_of(bytes.substr(0, 4), is_letter) &&
         (chunk_size(bytes) < kMaxBytes || bytes.starts_with("RIFF"));
}

/// Reads from the end of the samples to the end of the chunks that follow them.
void read_trailing_chunks(AudioInput& input, int64_t data_end, AudioFormat& format) {
  input.seek(data_end);
  if (input.peek(1).starts_with('\0')) input.skip(1);
  while (starts_with_chunk(input.peek(kChunkHeaderBytes)) && !is_at_wav_header(input)) {
    const std::string_view start = input.take(kChunkHeaderBytes);
    read_wav_metadata(input, std::string(start.substr(0, 4)), chunk_size(start), format);
  }
}

}  // namespace

WavDecoder::WavDecoder(AudioInput input, WavHeader header, Reporter& reporter)
    : input_(std::move(input)), format_(std::move(header.format)), reporter_(reporter) {
  check_limits(input_.name(), format_);
  if (!header.data_bytes) return;
  const int64_t data_start = input_.position();
  data_end_ = data_start + *header.data_bytes;
  if (input_.is_file() && *data_end_ < input_.size()) {
    read_trailing_chunks(input_, *data_end_, format_);
    input_.seek(data_start);
  }
}

double WavDecoder::expected_seconds() const {
  return static_cast<double>(input_.size()) / format_.rate / format_.channels / bytes_of(format_.sample_type);
}

size_t WavDecoder::read(std::span<float> samples) {
  const int frame_bytes = format_.channels * bytes_of(format_.sample_type);
  while (data_end_ && *data_end_ - input_.position() < frame_bytes) {
    if (!find_more_samples()) return 0;
  }
  int64_t frames = std::ssize(samples) / format_.channels;
  if (data_end_) frames = std::min(frames, (*data_end_ - input_.position()) / frame_bytes);
  const std::string_view bytes = input_.peek(input_.is_file() ? frames * frame_bytes : frame_bytes);
  frames = std::min<int64_t>(frames, std::ssize(bytes) / frame_bytes);
  if (frames == 0 && (data_end_ || bytes.size() > 1)) {  // One byte may be padding.
    reporter_.warn(
        fmt::format("{}: cut short; read the {} frames that are there", input_.name().string(), frames_read_));
  }
  decode_samples(bytes, format_.sample_type, samples.first(frames * format_.channels));
  input_.skip(frames * frame_bytes);
  frames_read_ += frames;
  return frames * format_.channels;
}

/// At the end that the header gave: the header may be stale, or another file may have been joined on.
bool WavDecoder::find_more_samples() {
  if (samples_go_on(input_, *data_end_)) {
    warn_of_stale_header(input_.name(), reporter_);
    data_end_.reset();
    return true;
  }
  AudioFormat unused;
  read_trailing_chunks(input_, *data_end_, unused);
  if (!is_at_wav_header(input_)) return false;
  const WavHeader next = read_wav_header(input_);
  if (!next.has_plain_samples || next.format.sample_type != format_.sample_type || next.format.rate != format_.rate ||
      next.format.channels != format_.channels)
    throw FileError(input_.name(), "a WAV file of another format is joined on after frame {}", frames_read_);
  data_end_.reset();
  if (next.data_bytes) data_end_ = input_.position() + *next.data_bytes;
  return true;
}

bool samples_go_on(AudioInput& input, int64_t data_end) {
  constexpr size_t kMaxPadding = 4096;  // Some recorders fill the last sector with zeros.
  const size_t before = data_end - input.position();
  std::string_view rest = input.peek(before + kMaxPadding);
  rest.remove_prefix(std::min(before, rest.size()));
  if (rest.size() < kMaxPadding && rest.find_first_not_of('\0') == std::string_view::npos) return false;
  if (rest.starts_with('\0')) rest.remove_prefix(1);
  const bool is_tag =
      rest.starts_with("ID3") || rest.starts_with("APETAGEX") || (rest.starts_with("TAG") && rest.size() == 128);
  return rest.size() >= kChunkHeaderBytes && !is_tag && !starts_with_chunk(rest);
}

void warn_of_stale_header(const std::filesystem::path& name, Reporter& reporter) {
  reporter.warn(fmt::format(
      "{}: its header gives too short a length, as when a recorder stops suddenly; reading all of it", name.string()));
}

}  // namespace quell
