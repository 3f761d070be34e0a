#include "features/io/audio/wav_metadata.h"

#include <algorithm>

#include "features/io/audio/tags.h"
#include "features/io/byte_order.h"

namespace quell {
namespace {

constexpr std::endian kOrder = std::endian::little;
constexpr std::string_view kTagList = "INFO";
// Others, such as peak levels, overviews and checksums, describe the old samples.
constexpr auto kKeptChunks = std::to_array<std::string_view>(
    {"bext", "iXML", "axml", "chna", "cart", "cue ", "smpl", "LIST", "_PMX", "id3 ", "ID3 "});

/// A tag that has no common name goes by its four letters, as it does in ffmpeg.
void read_tags(std::string_view list, AudioFormat& format) {
  constexpr size_t kMaxTags = 256;
  while (list.size() >= kChunkHeaderBytes && format.tags.size() < kMaxTags) {
    const std::string_view id = list.substr(0, 4);
    const size_t size = load<uint32_t>(&list[4], kOrder);
    const std::string_view text = list.substr(kChunkHeaderBytes, size);
    const auto* common = std::ranges::find(common_tags(), id == "IPRT" ? "ITRK" : id, &TagNames::riff);
    format.tags.emplace(common == common_tags().end() ? id : common->name, text.substr(0, text.find('\0')));
    list.remove_prefix(std::min(list.size(), kChunkHeaderBytes + size + size % 2));
  }
}

}  // namespace

std::string riff_chunk(std::string_view id, std::string_view bytes) {
  std::string chunk(id);
  append_number<uint32_t>(chunk, bytes.size(), kOrder);
  return chunk.append(bytes).append(bytes.size() % 2, '\0');
}

void read_wav_metadata(AudioInput& input, const std::string& id, int64_t size, AudioFormat& format) {
  if (std::ranges::count(kKeptChunks, id) == 0 || !has_room_for_metadata(format, size)) {
    input.skip(size);
  } else if (const std::string_view bytes = input.take(size); id == "LIST" && bytes.starts_with(kTagList)) {
    read_tags(bytes.substr(kTagList.size()), format);
  } else if (std::ssize(bytes) == size) {
    format.chunks.push_back({id == "ID3 " ? "id3 " : id, std::string(bytes)});
  }
  // Some programs leave the padding out.
  if (size % 2 != 0 && input.peek(1).starts_with('\0')) input.skip(1);
}

std::string wav_metadata(const AudioFormat& format) {
  std::string tags;
  for (const auto& [name, text] : format.tags) {
    const auto* common = std::ranges::find(common_tags(), name, &TagNames::name);
    const std::string_view id = common == common_tags().end() ? name : common->riff;
    if (id.size() == 4 && id.starts_with('I')) tags += riff_chunk(id, text + '\0');
  }
  std::string bytes;
  for (const MetadataChunk& chunk : format.chunks) bytes += riff_chunk(chunk.id, chunk.bytes);
  return tags.empty() ? bytes : bytes + riff_chunk("LIST", std::string(kTagList) + tags);
}

bool has_room_for_metadata(const AudioFormat& format, int64_t size) {
  constexpr int64_t kMaxBytes = 16 << 20;
  constexpr size_t kMaxChunks = 256;
  for (const MetadataChunk& chunk : format.chunks) size += std::ssize(chunk.bytes);
  for (const auto& tag : format.tags) size += std::ssize(tag.second);
  return size <= kMaxBytes && format.chunks.size() < kMaxChunks;
}

}  // namespace quell
