#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace quell {

/// One file of a source: a file, a folder or a list that the user names.
struct SourceFile {
  std::filesystem::path path;
  /// The key from a list, or else the path without its extension, relative to the folder that holds all the files.
  std::string name;
};

enum class Content { audio, audio_or_features };

/// The files of a source, sorted by name. Throws a FileError if it cannot be read or holds none.
std::vector<SourceFile> list_source(const std::filesystem::path& source, Content content = Content::audio);

struct SourcePair {
  std::string name;
  std::filesystem::path first, second;
};

/// Throws an Error that names two files of one name, such as a.wav and a.flac, if there are any.
void require_distinct_names(const std::vector<SourceFile>& files);

struct Pairing {
  std::vector<SourcePair> pairs;  ///< Named and sorted as the first source is.
  std::vector<SourceFile> unpaired;
};

/// Matches the files of two sources by name or else by a "fileid_N" ending; two lone files always match.
Pairing match_files(std::vector<SourceFile> first, std::vector<SourceFile> second);

/// Lists and matches two sources. Throws an Error that names the files without a partner.
std::vector<SourcePair> pair_sources(const std::filesystem::path& first, const std::filesystem::path& second,
                                     Content content = Content::audio);

/// How many samples two partners at `rate` have in common. Throws an Error that names both and their lengths if
/// those differ clearly: by more than the padding of a codec or resampler.
int64_t common_length(const SourcePair& pair, int64_t first_length, int64_t second_length, int rate);

}  // namespace quell
