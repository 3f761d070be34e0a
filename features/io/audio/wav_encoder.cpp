#include "features/io/audio/wav_encoder.h"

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

}  // namespace quell
