#include "io/libav/libav.h"

#include "base/printable.h"
#include "base/version.h"

namespace quell {

// A decoder that passes over damage tells only the log.
static thread_local std::vector<std::pair<const void*, std::string>> logged_errors;

static void log_error(void* owner, int level, const char* format, va_list values) {
  std::array<char, 200> text{};
  if ((level & 0xff) > AV_LOG_ERROR || logged_errors.size() > 1000) return;
  std::vsnprintf(text.data(), text.size(), format, values);
  logged_errors.emplace_back(owner, trimmed(text.data()));
}

std::string take_logged_error(std::initializer_list<const void*> owners) {
  for (const auto& [owner, text] : std::exchange(logged_errors, {})) {
    if (owners.size() == 0 || std::ranges::count(owners, owner) > 0) return text;
  }
  return "";
}

void check(int status, const std::filesystem::path& name, std::string_view failure) {
  if (status >= 0) return;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> cause{};
  av_strerror(status, cause.data(), cause.size());
  const std::string logged = take_logged_error();
  throw FileError(name, "{}: {}", failure, logged.empty() ? cause.data() : logged);
}

MediaFile::MediaFile(Bytes& bytes, const std::filesystem::path& name, const std::string& format, bool writes) {
  constexpr int kBufferBytes = 1 << 15;
  static constexpr auto kOf = [](void* self) { return static_cast<Bytes*>(self); };
  const auto read = [](void* self, uint8_t* place, int count) {
    count = static_cast<int>(kOf(self)->read(reinterpret_cast<char*>(place), count));
    return count > 0 ? count : AVERROR_EOF;
  };
  const auto write = [](void* self, auto* place, int count) {
    return kOf(self)->write({reinterpret_cast<const char*>(place), static_cast<size_t>(count)}), count;
  };
  const auto seek = +[](void* self, int64_t offset, int whence) {
    return (whence & AVSEEK_SIZE) != 0 ? kOf(self)->size : kOf(self)->seek(offset, whence & ~AVSEEK_FORCE);
  };
  io_.reset(avio_alloc_context(static_cast<uint8_t*>(av_malloc(kBufferBytes)), kBufferBytes, writes ? 1 : 0, &bytes,
                               read, write, bytes.size < 0 ? nullptr : seek));
  take_logged_error();
  const std::string hint = "file" + extension_of(name);  // Some formats have no signature.
  AVFormatContext* file = writes ? nullptr : avformat_alloc_context();
  if (writes)
    check(avformat_alloc_output_context2(&file, nullptr, format.c_str(), hint.c_str()), name, "cannot be written");
  file->pb = io_.get();
  file->flags |= AVFMT_FLAG_CUSTOM_IO | (writes ? AVFMT_FLAG_BITEXACT : AVFMT_FLAG_GENPTS);
  file->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); };
  av_opt_set(file, "protocol_whitelist", "none", 0);
  if (!writes)
    check(avformat_open_input(&file, hint.c_str(), av_find_input_format(format.c_str()), nullptr), name,
          "cannot be read as audio");
  context_.reset(file);
  // This reads ahead, which a named format does not need and a live stream cannot wait for.
  if (!writes && format.empty()) avformat_find_stream_info(file, nullptr);
}

std::map<std::string, std::string> tags_of(const AVDictionary* tags) {
  constexpr std::string_view kOfCoding =
      " encoder software major_brand minor_version compatible_brands vendor_id duration bps number_of_frames "
      "number_of_bytes "
      "itunsmpb tlen ";
  std::map<std::string, std::string> kept;
  for (const AVDictionaryEntry* tag = nullptr; (tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX)) != nullptr;) {
    const std::string name = lower_case(split(tag->key, '-').front());  // Matroska may add a language.
    if (kOfCoding.find(' ' + name + ' ') == std::string::npos && !name.starts_with("_statistics") &&
        *tag->value != '\0')
      kept[tag->key] = as_utf8(tag->value);
  }
  return kept;
}

extern "C" [[gnu::visibility("default")]] const LibavModule* quell_libav_module(const char* program_version) {
  static constexpr LibavModule kModule{open_decoder, create_muxer};
  av_log_set_callback(log_error);
  return program_version == version() ? &kModule : nullptr;
}

}  // namespace quell
