#pragma once

#include "io/sources.h"

namespace quell {

/// The files of a list of paths, or of Kaldi's lines of `key path` and `key archive:offset`. A wav.scp with a file
/// `segments` beside it gives those. Throws a FileError that names the line.
std::vector<SourceFile> read_list(const std::filesystem::path& list);

/// Kaldi gives the extension .scp both to lists of recordings and to the index of a feature archive.
bool lists_recordings(const std::filesystem::path& scp);

/// The file that cuts the recordings of `list` into utterances, or an empty path.
std::filesystem::path segments_beside(const std::filesystem::path& list);

}  // namespace quell
