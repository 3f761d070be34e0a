#include "io/lists.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "io/audio_reader.h"
#include "io/list_lines.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

std::optional<SourceFile> as_path(std::string_view text, const fs::path& list) {
  const fs::path path = listed_path(text, list);
  return is_file(path) ? std::optional(SourceFile{path}) : std::nullopt;
}

std::optional<SourceFile> as_key_and_place(std::string_view line, const fs::path& list) {
  const std::optional<KeyAndPlace> parts = split_key(line);
  if (!parts) return std::nullopt;
  std::optional<SourceFile> file = as_path(parts->place, list);
  if (const auto inside = split_offset(parts->place); !file && inside && inside->offset >= 0) {
    file = as_path(inside->file, list);
    if (file) file->part.offset = inside->offset;
  }
  if (file) file->name = parts->key;
  return file;
}

/// Names the files as they would be named in the deepest folder that holds them all.
void name_by_place(std::vector<SourceFile>& files) {
  const auto place = [](const SourceFile& file) { return fs::absolute(file.path).lexically_normal(); };
  fs::path folder;
  for (const auto& file : files) {
    if (folder.empty()) folder = place(file).parent_path();
    while (*place(file).lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  for (auto& file : files) file.name = place(file).lexically_relative(folder).replace_extension();
}

void for_each_line(const fs::path& path, const auto& take) {
  for (const ListLine& line : read_list_lines(path)) line.with_place(path, [&] { take(line.text, line.number); });
}

std::vector<SourceFile> read_segments(const fs::path& path, const std::vector<SourceFile>& recordings) {
  require_distinct_names(recordings);
  std::map<std::string, const SourceFile*> by_key;
  for (const SourceFile& recording : recordings) by_key[recording.name] = &recording;
  std::vector<SourceFile> utterances;
  for_each_line(path, [&](const std::string& line, int /*number*/) {
    if (line.starts_with('#')) return;
    std::string name, key, first, last, more;
    std::istringstream(line) >> name >> key >> first >> last >> more;
    const auto start = to_number<double>(first), end = to_number<double>(last);
    constexpr double kLongest = 1e7;
    const bool is_span =
        start && end && *start >= 0 && *start < kLongest && ((*end > *start && *end < kLongest) || *end == -1);
    if (!is_span || !more.empty())
      throw Error("expected an utterance, its recording, and its start and end in seconds, not '{}'", line);
    if (!by_key.contains(key)) throw Error("wav.scp has no recording {}", key);
    SourceFile& utterance = utterances.emplace_back(*by_key.at(key));
    utterance.name = name;
    utterance.part.start = *start;
    if (*end != -1) utterance.part.end = *end;
  });
  if (utterances.empty()) throw FileError(path, "is empty");
  return utterances;
}

}  // namespace

fs::path segments_beside(const fs::path& list) {
  const fs::path segments = list.parent_path() / "segments";
  return list.filename() == "wav.scp" && is_file(segments) ? segments : fs::path();
}

// All lines are read the same way, or a missing "take 2.wav" would pass for the key "take" and the file "2.wav".
std::vector<SourceFile> read_list(const fs::path& list) {
  struct Reading {
    std::vector<SourceFile> files;
    std::string fault;  // Its first.
  } paths, keyed;
  for_each_line(list, [&](const std::string& line, int number) {
    const auto add = [&](Reading& reading, const std::optional<SourceFile>& file) {
      if (file) reading.files.push_back(*file);
      if (!file && reading.fault.empty())
        reading.fault = fmt::format("line {} names no file that exists: {}", number, line);
    };
    const std::optional<SourceFile> whole = as_path(line, list);
    if (!whole && line.starts_with('#')) return;
    if (!whole && line.ends_with('|')) throw Error("it is a command, and a list never runs one: {}", line);
    add(paths, whole);
    add(keyed, as_key_and_place(line, list));
  });
  if (paths.fault.empty() && keyed.fault.empty() && !paths.files.empty())
    throw FileError(list, "could name {}, or {} under a key; give whole paths", paths.files[0].path.string(),
                    keyed.files[0].path.string());
  if (!paths.fault.empty() && !keyed.fault.empty())
    throw FileError(list, "{}", (paths.files.size() >= keyed.files.size() ? paths : keyed).fault);
  if (paths.fault.empty()) {
    name_by_place(paths.files);
    return paths.files;
  }
  const fs::path segments = segments_beside(list);
  return segments.empty() ? keyed.files : read_segments(segments, keyed.files);
}

bool lists_recordings(const fs::path& scp) {
  bool is_found = false, has_looked_inside = false;
  for_each_line(scp, [&](const std::string& line, int /*number*/) {
    is_found = is_found || line.ends_with('|') || has_audio_extension(line.substr(0, line.find_last_not_of("\"'") + 1));
    if (is_found || line.starts_with('#') || std::exchange(has_looked_inside, true)) return;
    if (const auto file = as_key_and_place(line, scp)) {
      std::string start(4, '\0');
      std::ifstream(file->path, std::ios::binary).seekg(file->part.offset).read(start.data(), std::ssize(start));
      is_found = start == "RIFF";
    }
  });
  return is_found;
}

}  // namespace quell
