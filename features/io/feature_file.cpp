#include "features/io/feature_file.h"

#include <algorithm>
#include <array>

#include "features/io/archives/npy.h"
#include "features/io/archives/pfile.h"
#include "features/io/extension.h"

namespace quell {
namespace {

struct FeatureFormat {
  std::string_view extension;
  bool is_archive;
  std::unique_ptr<FeatureReader> (*open)(ByteReader);
  std::unique_ptr<FeatureWriter> (*create)(const std::filesystem::path&, const Framing&);
};

constexpr std::array kFormats{
    FeatureFormat{".pfile", true, open_pfile, create_pfile},
    FeatureFormat{".npy", false, open_npy, create_npy},
};

const FeatureFormat* find_format(const std::filesystem::path& path) {
  const auto* format = std::ranges::find(kFormats, extension_of(path), &FeatureFormat::extension);
  return format == kFormats.end() ? nullptr : format;
}

const FeatureFormat& format_of(const std::filesystem::path& path) {
  const FeatureFormat* format = find_format(path);
  if (format == nullptr) throw FileError(path, "the name of a feature file ends in .pfile or .npy");
  return *format;
}

}  // namespace

std::unique_ptr<FeatureReader> open_features(const std::filesystem::path& path) {
  return format_of(path).open(ByteReader(path));
}

std::unique_ptr<FeatureWriter> create_features(const std::filesystem::path& path, const Framing& framing) {
  return format_of(path).create(path, framing);
}

bool has_feature_extension(const std::filesystem::path& path) { return find_format(path) != nullptr; }

bool is_feature_archive(const std::filesystem::path& path) {
  const FeatureFormat* format = find_format(path);
  return format != nullptr && format->is_archive;
}

}  // namespace quell
