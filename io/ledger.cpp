#include "io/ledger.h"

#include <fcntl.h>

#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/read_file.h"
#include "io/descriptor.h"
#include "io/file_hash.h"
#include "io/paths.h"

namespace quell {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = ".quell-outputs";

/// Spares reading a file that has not been touched. Renaming leaves it as it is.
uint64_t stamp_of(const fs::path& file) {
  return hash_of_text(fmt::format("{} {}", fs::file_size(file), fs::last_write_time(file).time_since_epoch().count()));
}

}  // namespace

Ledger::Ledger(const fs::path& folder, std::string_view command) {
  std::ifstream file(folder / kName);
  for (std::string line, writer; std::getline(file, line);) {
    std::istringstream words(line);
    uint64_t name = 0;
    Entry entry{};
    words >> writer >> std::hex >> name >> entry.stamp >> entry.content >> entry.origin.source >> entry.origin.call;
    if (!words || writer != command) continue;  // A full disk may have left half a line.
    by_name_.emplace(name, entry);
    by_content_[entry.content] = entry.origin;
  }
}

std::optional<Origin> Ledger::find(const fs::path& file, bool under_any_name) const {
  const auto [first, last] = by_name_.equal_range(hash_of_text(file.filename().string()));
  if ((under_any_name ? by_name_.empty() : first == last) || !is_file(file)) return std::nullopt;
  if (first != last && std::prev(last)->second.stamp == stamp_of(file)) return std::prev(last)->second.origin;
  const uint64_t content = hash_of_file(file);
  for (auto entry = last; entry != first;) {
    if ((--entry)->second.content == content) return entry->second.origin;
  }
  return under_any_name && by_content_.contains(content) ? std::optional(by_content_.at(content)) : std::nullopt;
}

void Ledger::add(std::string_view command, const fs::path& file, const fs::path& written, const Origin& origin,
                 bool is_vital) {
  const fs::path path = file.parent_path() / kName;
  // It starts a line of its own, whatever came before.
  const std::string line = fmt::format("\n{} {:x} {:x} {:x} {:x} {:x}", command, hash_of_text(file.filename().string()),
                                       stamp_of(written), hash_of_file(written), origin.source, origin.call);
  const Descriptor ledger(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666));
  const bool is_added = ledger && write(ledger.number(), line.data(), line.size()) == std::ssize(line);
  if (is_vital && (!is_added || fsync(ledger.number()) != 0))
    throw FileError(path, "cannot be written: {}", last_system_error());
}

}  // namespace quell
