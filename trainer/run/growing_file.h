#pragma once

#include <filesystem>
#include <string_view>

#include "base/function_ref.h"
#include "io/descriptor.h"

namespace quell {

/// Unlike other outputs it grows in place, so that it can be followed. Failures are FileErrors.
class GrowingFile {
 public:
  /// Goes on after as many of the bytes that it has as `length_to_keep` gives.
  GrowingFile(std::filesystem::path path, FunctionRef<size_t(std::string_view)> length_to_keep);

  void append(std::string_view bytes);
  /// Waits until they are on the disk.
  void sync();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace quell
