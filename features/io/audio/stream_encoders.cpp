#include "features/io/audio/stream_encoders.h"

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/read_file.h"

namespace quell {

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
