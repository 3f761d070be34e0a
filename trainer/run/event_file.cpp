#include "trainer/run/event_file.h"

#include <google/protobuf/unknown_field_set.h>

#include <boost/crc.hpp>
#include <chrono>

#include "io/byte_order.h"
#include "score/audio_figure.h"

namespace quell {
namespace {

constexpr std::endian kOrder = std::endian::little;

/// A protocol buffer, field by field. The few that are needed do not merit TensorFlow's schema.
class Message {
 public:
  Message& integer(int field, int64_t value) { return fields_.AddVarint(field, value), *this; }
  Message& real(int field, float value) { return fields_.AddFixed32(field, std::bit_cast<uint32_t>(value)), *this; }
  Message& real(int field, double value) { return fields_.AddFixed64(field, std::bit_cast<uint64_t>(value)), *this; }
  Message& bytes(int field, const std::string& value) { return fields_.AddLengthDelimited(field, value), *this; }

  std::string encode() const {
    std::string encoded;
    fields_.SerializeToString(&encoded);
    return encoded;
  }

 private:
  google::protobuf::UnknownFieldSet fields_;
};

// The numbers of the fields.
namespace event {
constexpr int kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7;
}
namespace session_log {
constexpr int kStatus = 1, kStart = 1;
}
namespace summary {
constexpr int kValue = 1, kTag = 1, kSimpleValue = 2, kAudio = 6;
constexpr int kSampleRate = 1, kChannels = 2, kFrames = 3, kEncodedAudio = 4, kContentType = 5;
}  // namespace summary

/// The bytes, and then their CRC-32C as TFRecord masks it.
std::string checked(std::string_view bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  std::string result(bytes);
  append_number<uint32_t>(result, std::rotr<uint32_t>(crc.checksum(), 15) + 0xA282EAD8, kOrder);
  return result;
}

std::string record_of(std::string_view data) {
  std::string length;
  append_number<uint64_t>(length, data.size(), kOrder);
  return checked(length) + checked(data);
}

/// A kill may have cut the last one short.
size_t length_of_whole_records(std::string_view bytes) {
  constexpr size_t kHead = 12, kFraming = 16;
  size_t length = 0;
  for (std::string_view rest = bytes; rest.size() >= kFraming; rest = bytes.substr(length)) {
    const auto size = load<uint64_t>(rest, kOrder);
    if (size > rest.size() - kFraming || !rest.starts_with(record_of(rest.substr(kHead, size)))) break;
    length += kFraming + size;
  }
  return length;
}

std::string event_record(int64_t step, int field, const std::string& content) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return record_of(
      Message().real(event::kWallTime, now.count()).integer(event::kStep, step).bytes(field, content).encode());
}

std::string summary_record(int64_t step, const Message& value) {
  return event_record(step, event::kSummary, Message().bytes(summary::kValue, value.encode()).encode());
}

}  // namespace

EventFile::EventFile(std::filesystem::path path, int64_t step)
    : file_(std::move(path), [step](std::string_view bytes) { return step < 0 ? 0 : length_of_whole_records(bytes); }) {
  file_.append(event_record(0, event::kFileVersion, kMark) +
               event_record(step + 1, event::kSessionLog,
                            Message().integer(session_log::kStatus, session_log::kStart).encode()));
}

void EventFile::add_scalar(int64_t step, const std::string& tag, double value) {
  file_.append(
      summary_record(step, Message().bytes(summary::kTag, tag).real(summary::kSimpleValue, static_cast<float>(value))));
}

void EventFile::add_audio(int64_t step, const std::string& tag, const MonoAudio& audio) {
  Message sound;
  sound.real(summary::kSampleRate, static_cast<float>(audio.rate))
      .integer(summary::kChannels, 1)
      .integer(summary::kFrames, std::ssize(audio.samples))
      .bytes(summary::kEncodedAudio, wav_bytes(audio))
      .bytes(summary::kContentType, "audio/wav");
  file_.append(summary_record(step, Message().bytes(summary::kTag, tag).bytes(summary::kAudio, sound.encode())));
}

}  // namespace quell
