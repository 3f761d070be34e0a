#include "io/sources.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "io/audio_reader.h"
#include "io/failures.h"
#include "io/feature_file.h"
#include "io/lists.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

bool is_wanted(const fs::path& path, Content content) {
  return has_audio_extension(path) || (content == Content::audio_or_features && has_feature_extension(path));
}

/// Corpora are often put together from links, so those are followed, except back to a folder above.
void add_folder(const fs::path& top, const fs::path& folder, Content content, std::set<fs::path> above,
                Listing& found) {
  if (!above.insert(place_of(folder)).second) return;
  std::error_code error, unknown;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) continue;
    if (entry->is_directory(unknown)) {
      add_folder(top, path, content, above, found);
    } else if (is_wanted(path, content)) {
      found.files.push_back({path, path.lexically_relative(top).replace_extension()});
    } else {
      found.others.push_back(path);
    }
  }
  if (error) found.faults.emplace_back(FileError(folder, "cannot be read: {}", error.message()).what());
}

bool is_list(const fs::path& path, Content content) {
  if (has_audio_extension(path)) return false;
  if (extension_of(path) != ".scp") return !has_feature_extension(path);
  return !is_wanted(path, content) || lists_recordings(path);
}

/// Corpora keep a transcript or a picture beside each recording, and opening them all would take long.
bool may_be_recording(const fs::path& path) {
  constexpr std::string_view kOthers =
      ".txt .text .md .csv .tsv .json .jsonl .xml .html .pdf .log .ini .lab .phn .wrd .textgrid .srt .vtt .cue .m3u "
      ".m3u8 .jpg .jpeg .png ";
  const std::string extension = extension_of(path);
  return is_file(path) && !has_feature_extension(path) &&
         (extension.empty() || kOthers.find(extension + ' ') == std::string::npos);
}

}  // namespace

bool holds_features(const fs::path& path, const Excerpt& part) {
  return part == Excerpt() && has_feature_extension(path);
}

Listing scan_source(const fs::path& source, Content content) {
  std::error_code error;
  const auto status = fs::status(source, error);
  if (error) throw FileError(source, "cannot be read: {}", error.message());

  Listing found;
  if (fs::is_directory(status)) {
    add_folder(source, source, content, {}, found);
  } else if (is_list(source, content)) {
    found.files = read_list(source);
  } else if (is_wanted(source, content)) {
    found.files = {{source, source.stem()}};
  }
  std::ranges::sort(found.files, {}, [](const SourceFile& file) { return std::tie(file.name, file.path); });
  std::ranges::sort(found.others);
  return found;
}

void name_other_recordings(const Listing& listing, Reporter& reporter) {
  for (const fs::path& path : listing.others) {
    if (!may_be_recording(path)) continue;
    try {
      Reporter unheard;
      const AudioReader reader(path, unheard);
    } catch (const FileError&) {
      continue;
    }
    reporter.warn(fmt::format("{}: holds sound, but is passed over for its extension", path.string()));
  }
}

static std::vector<SourceFile> all_files(Listing listing, const fs::path& source, Content content) {
  if (!listing.faults.empty()) throw Error("{}", listing.faults.front());
  if (listing.files.empty())
    throw FileError(source, "holds no {}", content == Content::audio ? "audio" : "audio or features");
  return std::move(listing.files);
}

std::vector<SourceFile> list_source(const fs::path& source, Content content) {
  return all_files(scan_source(source, content), source, content);
}

std::vector<SourceFile> list_source(const fs::path& source, Content content, Reporter& reporter) {
  Listing listing = scan_source(source, content);
  name_other_recordings(listing, reporter);
  return all_files(std::move(listing), source, content);
}

std::vector<SourceFile> list_source(const fs::path& source, Content content, Reporter& reporter, Failures& failures) {
  Listing listing = scan_source(source, content);
  name_other_recordings(listing, reporter);
  for (; !listing.faults.empty() && !listing.files.empty(); listing.faults.pop_back())
    failures.add(listing.faults.back());
  return all_files(std::move(listing), source, content);
}

void require_distinct_names(const std::vector<SourceFile>& files) {
  std::map<std::string_view, const SourceFile*> seen;
  for (const auto& file : files) {
    const auto [earlier, is_new] = seen.emplace(file.name, &file);
    if (!is_new)
      throw Error("{} and {} both go by the name '{}'", earlier->second->path.string(), file.path.string(), file.name);
  }
}

}  // namespace quell
