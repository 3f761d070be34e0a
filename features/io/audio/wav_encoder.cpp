#include "features/io/audio/wav_encoder.h"

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/read_file.h"
#include "features/io/audio/wav_header.h"

namespace quell {

WavEncoder::WavEncoder(const std::filesystem::path& path, AudioFormat format, int64_t max_wav_bytes)
    : file_(path), format_(std::move(format)), max_wav_bytes_(max_wav_bytes) {
  file_.append(wav_header(format_, 0));
}

void WavEncoder::write(std::span<const float> samples) {
  encode_samples(samples, format_.sample_type, block_);
  if (!is_rf64_ && file_.size() + std::ssize(block_) > max_wav_bytes_) {
    // Moving the rare huge file spares all others a spacer chunk, which readers that skip 44 bytes take for sound.
    file_.open_gap(0, kRf64ExtraBytes);
    is_rf64_ = true;
  }
  file_.append(block_);
  data_bytes_ += std::ssize(block_);
}

void WavEncoder::commit() {
  file_.append(std::string(data_bytes_ % 2, '\0'));
  file_.write_at(0, wav_header(format_, data_bytes_, is_rf64_));
  file_.commit();
}

void RawEncoder::write(std::span<const float> samples) {
  encode_samples(samples, type_, block_);
  file_.append(block_);
}

PipeEncoder::PipeEncoder(std::filesystem::path name, Descriptor pipe, std::string_view header, SampleType type)
    : name_(std::move(name)), pipe_(std::move(pipe)), type_(type) {
  send(header);
}

void PipeEncoder::write(std::span<const float> samples) {
  encode_samples(samples, type_, block_);
  send(block_);
}

void PipeEncoder::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(pipe_.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw FileError(name_, "cannot be written: {}", last_system_error());
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace quell
