#include "features/io/sources.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/read_file.h"
#include "base/text.h"
#include "features/io/audio_reader.h"
#include "features/io/extension.h"
#include "features/io/feature_file.h"
#include "features/io/paths.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

bool is_wanted(const fs::path& path, Content content) {
  return has_audio_extension(path) || (content == Content::audio_or_features && has_feature_extension(path));
}

std::string name_under(const fs::path& folder, const fs::path& path) {
  return path.lexically_relative(folder).replace_extension().string();
}

/// Corpora are often put together from links, so those are followed, except back to a folder above.
void add_folder(const fs::path& folder, Content content, std::set<fs::path> above, std::vector<fs::path>& paths) {
  if (!above.insert(fs::canonical(folder)).second) return;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_directory()) {
      add_folder(entry.path(), content, above, paths);
    } else if (is_wanted(entry.path(), content)) {
      paths.push_back(entry.path());
    }
  }
}

std::vector<SourceFile> list_folder(const fs::path& folder, Content content) {
  std::vector<fs::path> paths;
  add_folder(folder, content, {}, paths);
  std::vector<SourceFile> files;
  files.reserve(paths.size());
  for (const auto& path : paths) files.push_back({path, name_under(folder, path)});
  return files;
}

std::optional<fs::path> locate(std::string_view text, const fs::path& list) {
  if (text.size() > 2 && text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);
  const fs::path path = listed_path(text, list);
  return is_file(path) ? std::optional(path) : std::nullopt;
}

/// The name is empty unless the line has a key.
SourceFile parse_line(std::string_view line, int number, const fs::path& list) {
  if (const auto path = locate(line, list)) return {*path};
  if (line.ends_with('|')) throw FileError(list, "line {} is a command, and a list never runs one: {}", number, line);
  if (const size_t blank = line.find_first_of(" \t"); blank != std::string_view::npos) {
    if (const auto path = locate(trimmed(line.substr(blank)), list)) return {*path, std::string(line.substr(0, blank))};
  }
  throw FileError(list, "line {} names no file that exists: {}", number, line);
}

/// Names the files without a key as they would be named in the deepest folder that holds them all.
void name_by_place(std::vector<SourceFile>& files) {
  const auto place = [](const SourceFile& file) { return fs::absolute(file.path).lexically_normal(); };
  fs::path folder;
  for (const auto& file : files) {
    if (folder.empty()) folder = place(file).parent_path();
    while (*place(file).lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  for (auto& file : files) {
    if (file.name.empty()) file.name = name_under(folder, place(file));
  }
}

std::vector<SourceFile> read_list(const fs::path& list) {
  std::vector<SourceFile> files;
  int number = 0;
  for (const auto& line : read_lines(list)) {
    ++number;
    if (line.empty() || (line.starts_with('#') && !locate(line, list))) continue;
    files.push_back(parse_line(line, number, list));
  }
  name_by_place(files);
  return files;
}

bool is_list(const fs::path& path, Content content) {
  if (has_audio_extension(path)) return false;
  if (extension_of(path) != ".scp") return !has_feature_extension(path);
  // Kaldi gives this extension both to lists of recordings and to the index of a feature archive.
  if (!is_wanted(path, content)) return true;
  return std::ranges::any_of(read_lines(path),
                             [](const auto& line) { return has_audio_extension(line) || line.ends_with('|'); });
}

}  // namespace

std::vector<SourceFile> list_source(const fs::path& source, Content content) {
  std::error_code error;
  const auto status = fs::status(source, error);
  if (error) throw FileError(source, "cannot be read: {}", error.message());

  std::vector<SourceFile> files;
  if (fs::is_directory(status)) {
    files = list_folder(source, content);
  } else if (is_list(source, content)) {
    files = read_list(source);
  } else if (is_wanted(source, content)) {
    files = {{source, source.stem()}};
  }
  if (files.empty()) throw FileError(source, "holds no {}", content == Content::audio ? "audio" : "audio or features");
  std::ranges::sort(files, {}, [](const SourceFile& file) { return std::tie(file.name, file.path); });
  return files;
}

}  // namespace quell
