#include "io/libav/contents.h"

#include "base/arithmetic.h"
#include "io/audio/sample_chunks.h"
#include "io/byte_order.h"

namespace quell {
namespace {

constexpr std::array kUnreadChunks{"iXML", "axml", "chna", "cart", "smpl", "_PMX", "MARK", "INST"};

void list_chunks(AudioInput& input, AudioFormat& format) {
  SampleChunks all(input);
  input.position = std::min(all.end, input.size);
  all.find_more();
  for (const char* id : kUnreadChunks) {
    if (all.chunks.contains(id)) format.contents.insert(fmt::format("the {} chunk", id));
  }
}

// A chunk has a GUID, which mostly starts with its name in a WAV file, and then its whole size.
void list_w64_chunks(AudioInput& input, AudioFormat& format) {
  constexpr int64_t kFirstChunk = 40, kGuidBytes = 16, kHeadBytes = 24;
  constexpr std::string_view kMarkers = "\x56\x62\xf7\xab";
  for (input.position = kFirstChunk; input.peek(kHeadBytes).size() == kHeadBytes;) {
    const std::string_view head = input.peek(kHeadBytes), id = head.substr(0, 4);
    if (id == kMarkers) format.contents.insert("the markers");
    if (id == "bext" || std::ranges::count(kUnreadChunks, id) > 0)
      format.contents.insert(fmt::format("the {} chunk", id));
    const auto bytes = load<int64_t>(head.substr(kGuidBytes), std::endian::little);
    if (bytes < kHeadBytes || bytes > input.size) return;
    input.position += round_up(bytes, 8);
  }
}

// A block starts with one bit that marks the last, seven for its type and 24 for its size.
void list_flac_blocks(AudioInput& input, AudioFormat& format) {
  constexpr uint32_t kApplication = 2;
  if (input.peek(4) != "fLaC") return;
  for (input.position = 4; input.peek(4).size() == 4;) {
    const auto head = load<uint32_t>(input.peek(4), std::endian::big);
    if ((head >> 24 & 0x7f) == kApplication) return void(format.contents.insert("the application blocks"));
    if (head >> 31 != 0) return;
    input.position += 4 + (head & 0xffffff);
  }
}

}  // namespace

void list_contents(const MediaFile& file, const AVStream* sound, AudioFormat& format) {
  format.tags = tags_of(file->metadata);
  if (file->iformat->name == std::string_view("ogg")) format.tags.merge(tags_of(sound->metadata));
  std::set<std::string> names;
  const auto add_tags = [&](const AVDictionary* tags) {
    for (const auto& [name, text] : tags_of(tags)) {
      if (name != "handler_name" && text != "und") names.insert("the tag " + lower_case(name));
    }
  };
  add_tags(file->metadata);
  for (const AVStream* stream : file.streams()) {
    const char* kind = av_get_media_type_string(stream->codecpar->codec_type);
    const bool is_attached = is_cover(stream) || is_of(stream, AVMEDIA_TYPE_ATTACHMENT);
    if (is_attached) format.contents.insert(is_cover(stream) ? "a cover" : "an attachment");
    if (is_derived(stream) && av_dict_get(stream->metadata, "timecode", nullptr, 0) != nullptr)
      names.insert("the tag timecode");
    if (is_attached || is_derived(stream)) continue;
    add_tags(stream->metadata);
    if (stream != sound) format.contents.insert(fmt::format("a track of {}", kind != nullptr ? kind : "data"));
  }
  format.contents.merge(names);
  if (file->nb_chapters > 0) format.contents.insert(counted(file->nb_chapters, "chapter"));
  // Formats disagree on whether the one pair of surround speakers is at the side or at the back.
  const uint64_t mask = format.speaker_mask, sides = (mask & 0x30) == 0 ? mask & 0x600 : 0;
  if (format.channels > 2 && mask != 0)
    format.contents.insert(fmt::format("the speaker positions {:#x}", (mask ^ sides) | sides >> 5));
}

void list_unread_contents(AudioInput& input, std::string_view container, AudioFormat& format) {
  input.position = 0;
  if (container == "aiff" || SampleChunks::is_wav(input.peek(12))) list_chunks(input, format);
  if (container == "w64") list_w64_chunks(input, format);
  if (container == "flac") list_flac_blocks(input, format);
}

}  // namespace quell
