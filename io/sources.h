#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/reporter.h"
#include "io/excerpt.h"

namespace quell {

class Failures;

/// One file of a source: a file, a folder or a list that the user names.
struct SourceFile {
  std::filesystem::path path;
  /// The key from a list, or else the path without its extension, relative to the folder that holds all the files.
  std::string name;
  Excerpt part;
};

enum class Content { audio, audio_or_features };

/// Whether a file of a source is one of features by its name, and not a recording inside an archive.
bool holds_features(const std::filesystem::path& path, const Excerpt& part);

struct Listing {
  std::vector<SourceFile> files;              ///< Sorted by name.
  std::vector<std::filesystem::path> others;  ///< The visible files of a folder that have another extension.
  std::vector<std::string> faults;            ///< A message for each folder that cannot be read.
};

/// Throws a FileError only if the source itself is missing, or is a bad list.
Listing scan_source(const std::filesystem::path& source, Content content = Content::audio);
/// Warns of each of the other files that holds sound.
void name_other_recordings(const Listing& listing, Reporter& reporter);

/// The files of a source, sorted by name. Throws an Error if any of it cannot be read, or it holds none.
std::vector<SourceFile> list_source(const std::filesystem::path& source, Content content = Content::audio);
/// The same, and names the recordings that are passed over.
std::vector<SourceFile> list_source(const std::filesystem::path& source, Content content, Reporter& reporter);
/// The same, but folders within it that cannot be read only count as failures.
std::vector<SourceFile> list_source(const std::filesystem::path& source, Content content, Reporter& reporter,
                                    Failures& failures);

/// Throws an Error that names two files of one name, such as a.wav and a.flac, if there are any.
void require_distinct_names(const std::vector<SourceFile>& files);

}  // namespace quell
