#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace quell {

/// One file of a source: a file, a folder or a list that the user names.
struct SourceFile {
  std::filesystem::path path;
  /// The path relative to the folder, or the key or file name from a list; always without the extension.
  std::string name;
};

enum class Content { audio, audio_or_features };

/// The files of a source, sorted by name. Throws a FileError if it cannot be read or holds none.
std::vector<SourceFile> list_source(const std::filesystem::path& source, Content content = Content::audio);

struct SourcePair {
  std::string name;
  std::filesystem::path first, second;
};

/// The files of two sources, matched by name or else by a "fileid_N" ending; two lone files always match.
/// Throws an Error that names the files without a partner.
std::vector<SourcePair> pair_sources(const std::filesystem::path& first, const std::filesystem::path& second,
                                     Content content = Content::audio);

/// How many samples two partners at `rate` have in common. Throws an Error that names both and their lengths if
/// those differ clearly: by more than the padding of a codec or resampler.
int64_t common_length(const SourcePair& pair, int64_t first_length, int64_t second_length, int rate);

}  // namespace quell
