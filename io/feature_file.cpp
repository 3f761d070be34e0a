#include "io/feature_file.h"

#include <algorithm>
#include <array>

#include "io/archives/ark.h"
#include "io/archives/htk.h"
#include "io/archives/npy.h"
#include "io/archives/pfile.h"
#include "io/archives/scp.h"
#include "io/audio_reader.h"
#include "io/extension.h"
#include "io/paths.h"

namespace quell {
namespace {

struct FeatureFormat {
  std::string_view extension;
  std::unique_ptr<FeatureReader> (*open)(ByteReader);
  std::unique_ptr<FeatureWriter> (*create)(const std::filesystem::path&, const Framing&) = nullptr;
  /// Only a format that holds several utterances has one.
  std::vector<IndexedUtterance> (*index)(const std::filesystem::path&) = nullptr;
};

constexpr std::array kFormats{
    FeatureFormat{".pfile", open_pfile, create_pfile, index_sentences},
    FeatureFormat{".ark", open_ark, create_ark, index_ark},
    FeatureFormat{".scp", [](ByteReader input) { return open_scp(input.path()); }, nullptr, index_scp},
    FeatureFormat{".npy", open_npy, create_npy},
    FeatureFormat{".htk", open_htk, create_htk},
    FeatureFormat{".lsp", open_htk, create_lsp},
    FeatureFormat{".mfc", open_htk},
    FeatureFormat{".fbk", open_htk},
    FeatureFormat{".plp", open_htk},
};

const FeatureFormat* find_format(std::string_view extension) {
  const auto* format = std::ranges::find(kFormats, extension, &FeatureFormat::extension);
  return format == kFormats.end() ? nullptr : format;
}

/// By the extension, or else by the contents: recipes give pfiles and HTK files all sorts of names.
const FeatureFormat* recognise(const std::filesystem::path& path) {
  if (const FeatureFormat* format = find_format(extension_of(path))) return format;
  if (has_audio_extension(path) || !is_file(path)) return nullptr;
  ByteReader input(path);
  if (looks_like_pfile(input)) return find_format(".pfile");
  return looks_like_htk(input) ? find_format(".htk") : nullptr;
}

}  // namespace

std::unique_ptr<FeatureReader> open_features(const std::filesystem::path& path) {
  ByteReader input(path);
  const FeatureFormat* format = recognise(path);
  if (format == nullptr)
    throw FileError(path, "is not a feature file: a pfile, an HTK file, an .ark, an .scp or an .npy");
  return format->open(std::move(input));
}

std::vector<IndexedUtterance> index_features(const std::filesystem::path& path) {
  if (is_feature_archive(path)) return recognise(path)->index(path);
  const auto read = [path] { return open_features(path)->next().value(); };
  return {IndexedUtterance::of(read(), read)};
}

std::unique_ptr<FeatureWriter> create_features(const std::filesystem::path& path, const Framing& framing) {
  const FeatureFormat* format = find_format(extension_of(path));
  if (format == nullptr || format->create == nullptr)
    throw FileError(
        path, "the name of a feature file to write ends in .pfile, .ark (which gets its .scp), .htk, .lsp or .npy");
  return format->create(path, framing);
}

std::vector<std::filesystem::path> feature_outputs(const std::filesystem::path& path) {
  if (extension_of(path) == ".ark") return {path, scp_beside(path)};
  return {path};
}

bool has_feature_extension(const std::filesystem::path& path) { return find_format(extension_of(path)) != nullptr; }

bool is_feature_file(const std::filesystem::path& path) { return recognise(path) != nullptr; }

bool is_feature_archive(const std::filesystem::path& path) {
  const FeatureFormat* format = recognise(path);
  return format != nullptr && format->index != nullptr;
}

}  // namespace quell
