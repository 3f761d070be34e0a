#pragma once

#include <set>

#include "io/feature_file.h"

namespace quell {

/// Kaldi's index of matrices: lines of `key file:offset`, each with an optional `[rows]` or `[rows,columns]`.
/// A line that is a command is an error.
std::unique_ptr<FeatureReader> open_scp(const std::filesystem::path& path);
std::vector<IndexedUtterance> index_scp(const std::filesystem::path& path);
/// The files that its lines point into.
std::set<std::filesystem::path> archives_of(const std::filesystem::path& path);

}  // namespace quell
