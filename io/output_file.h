#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "io/descriptor.h"

namespace quell {

/// A file that appears whole or not at all: it is written under a hidden name beside its place, then synced and
/// renamed by `commit`. Without a commit it is removed. Missing folders are made, a link is followed, and a file
/// that is replaced keeps its mode and owner. Failures are FileErrors.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Where the file will be, with links followed.
  const std::filesystem::path& place() const { return final_path_; }
  /// Where the bytes are until `commit`.
  const std::filesystem::path& temporary_path() const { return temporary_path_; }

  void append(std::string_view bytes);
  /// Overwrites earlier bytes, such as a header whose counts were not known at first.
  void write_at(int64_t offset, std::string_view bytes);
  void read_at(int64_t offset, std::span<std::byte> bytes) const;
  /// Makes room for `count` bytes at `offset` by moving all that follows, which takes as long as writing it did.
  void open_gap(int64_t offset, int64_t count);
  int64_t size() const { return size_; }

  /// From the file that is in its place now, if there is one. `commit` does this too.
  void take_mode_and_owner();
  /// `last_word` is called when only the renaming is left, and may throw to prevent it.
  void commit(FunctionRef<void()> last_word = [] {});

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_, final_path_, temporary_path_;
  Descriptor descriptor_;
  int64_t size_ = 0;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace quell
