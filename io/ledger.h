#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace quell {

/// How an output came about, as two hashes.
struct Origin {
  uint64_t source = 0;  ///< Of the place of its input.
  uint64_t call = 0;    ///< Of that input's state, the model and the options.
};

/// What one command has written into one folder, as the hidden file .quell-outputs there lists it. A line is added
/// before its file gets its name, so no kill leaves an output unlisted. Any thread may add, or look up, but not both.
class Ledger {
 public:
  Ledger(const std::filesystem::path& folder, std::string_view command);

  /// Empty unless the command wrote these bytes under this name, or under any.
  std::optional<Origin> find(const std::filesystem::path& file, bool under_any_name) const;

  /// Lists the finished file `written`, which is or will be `file`. If `is_vital`, waits until that is on the
  /// disk, or throws. Else a ledger that is another user's only makes a later call need --overwrite.
  static void add(std::string_view command, const std::filesystem::path& file, const std::filesystem::path& written,
                  const Origin& origin, bool is_vital);

 private:
  struct Entry {
    uint64_t stamp, content;
    Origin origin;
  };

  std::multimap<uint64_t, Entry> by_name_;
  std::map<uint64_t, Origin> by_content_;
};

}  // namespace quell
