#include "io/pairing.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace quell {
namespace {

using Key = std::string (*)(const std::string& name);

std::string whole_name(const std::string& name) { return name; }

/// "test/book_snr5_fileid_12" gives "test/fileid_12"; a name without such an ending gives nothing.
std::string file_id(const std::string& name) {
  constexpr std::string_view kMark = "fileid_";
  const size_t mark = name.rfind(kMark);
  if (mark == std::string::npos || !to_number<uint64_t>(std::string_view(name).substr(mark + kMark.size()))) return "";
  return std::filesystem::path(name).replace_filename(name.substr(mark));
}

SourcePair pair_of(const SourceFile& first, const SourceFile& second) {
  return {first.name, first.path, second.path, first.part, second.part};
}

/// Moves to `pairs` the files whose key occurs once on each side.
void match_by(Key key, std::vector<SourceFile>& first, std::vector<SourceFile>& second,
              std::vector<SourcePair>& pairs) {
  std::map<std::string, std::pair<std::vector<SourceFile>, std::vector<SourceFile>>> groups;
  for (auto& file : first) groups[key(file.name)].first.push_back(file);
  for (auto& file : second) groups[key(file.name)].second.push_back(file);
  first.clear();
  second.clear();
  for (const auto& [shared, group] : groups) {
    if (!shared.empty() && group.first.size() == 1 && group.second.size() == 1) {
      pairs.push_back(pair_of(group.first[0], group.second[0]));
    } else {
      first.insert(first.end(), group.first.begin(), group.first.end());
      second.insert(second.end(), group.second.begin(), group.second.end());
    }
  }
}

}  // namespace

Pairing match_files(std::vector<SourceFile> first, std::vector<SourceFile> second) {
  if (first.size() == 1 && second.size() == 1) return {.pairs = {pair_of(first[0], second[0])}};
  require_distinct_names(first);
  require_distinct_names(second);
  Pairing pairing;
  for (const Key key : {whole_name, file_id}) match_by(key, first, second, pairing.pairs);
  std::ranges::sort(pairing.pairs, {}, &SourcePair::name);
  pairing.unpaired = std::move(first);
  pairing.unpaired.insert(pairing.unpaired.end(), second.begin(), second.end());
  return pairing;
}

std::vector<SourcePair> pair_sources(const std::filesystem::path& first, const std::filesystem::path& second,
                                     Content content) {
  auto first_files = list_source(first, content);
  auto [pairs, unpaired] = match_files(std::move(first_files), list_source(second, content));
  if (unpaired.empty()) return pairs;
  std::vector<std::string> paths;
  paths.reserve(unpaired.size());
  for (const auto& file : unpaired) paths.push_back(file.path);
  throw Error("{} and {} do not pair up; {} without a partner: {}", first.string(), second.string(),
              counted(std::ssize(paths), "file"), abridged(paths));
}

int64_t common_length(const SourcePair& pair, int64_t first_length, int64_t second_length, int rate) {
  // MP3 adds up to three frames of 576 samples at 16 kHz, and AAC two of 1,024.
  constexpr double kMostPaddingSeconds = 0.13;
  if (std::abs(first_length - second_length) > kMostPaddingSeconds * rate) {
    throw Error("{} and {} differ in length: {:.2f} s and {:.2f} s ({} and {} samples)", pair.first.string(),
                pair.second.string(), static_cast<double>(first_length) / rate,
                static_cast<double>(second_length) / rate, first_length, second_length);
  }
  return std::min(first_length, second_length);
}

}  // namespace quell
