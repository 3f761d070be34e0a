#pragma once

#include "io/sources.h"

namespace quell {

struct SourcePair {
  std::string name;
  std::filesystem::path first, second;
  Excerpt first_part, second_part;
};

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
