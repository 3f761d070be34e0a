#include "io/outputs.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "base/error.h"
#include "base/text.h"
#include "io/paths.h"

namespace quell {

namespace fs = std::filesystem;

void Outputs::declare(Settings& settings) {
  settings.add("overwrite", overwrites_, "replace files that this command did not write, even an input");
}

void Outputs::add_input(const fs::path& path) {
  if (is_file(path)) inputs_.insert(place_of(path));
}

void Outputs::add_inputs(const std::vector<SourceFile>& files) {
  for (const SourceFile& file : files) add_input(file.path);
}

bool Outputs::is_input(const fs::path& path) const { return is_file(path) && inputs_.contains(place_of(path)); }

std::optional<Origin> Outputs::origin_of(const fs::path& path, bool under_any_name) {
  if (!keeps_ledger_ || !is_file(path)) return std::nullopt;
  const fs::path place = place_of(path), folder = place.parent_path();
  return ledgers_.try_emplace(folder, folder, command_).first->second.find(place, under_any_name);
}

void Outputs::drop_own(const fs::path& folder, std::vector<SourceFile>& files, Reporter& reporter) {
  if (!fs::is_directory(folder)) return;
  std::vector<SourceFile> others;
  std::vector<std::string> own;
  for (const SourceFile& file : files) origin_of(file.path) ? own.push_back(file.path) : others.push_back(file);
  if (own.empty() || others.empty()) return;
  reporter.warn(fmt::format("passing over {} that quell {} wrote: {}", counted(std::ssize(own), "file"), command_,
                            abridged(own)));
  files = std::move(others);
}

void Outputs::claim(const fs::path& path) {
  if (path.empty() || is_pipe(path)) return;
  const fs::path place = place_of(path);
  const std::string state = state_of(place);
  if (!overwrites_ && !state.empty() && is_file(place)) {
    if (inputs_.contains(place)) throw FileError(path, "is an input; --overwrite replaces it");
    if (!keeps_ledger_) throw FileError(path, "exists already; --overwrite replaces it");
    // Scripts make empty files with mktemp for programs to fill.
    if (fs::file_size(place) > 0 && !origin_of(place))
      throw FileError(path, "exists already, and is not as quell {} wrote it; --overwrite replaces it", command_);
  }
  if (!claims_.emplace(place, state).second) throw UsageError("two outputs would be written to {}", path.string());
}

// Where a file system has no locks, `commit` still keeps one run from replacing the files of another.
void Outputs::lock(const fs::path& folder) {
  if (folder.empty()) return;
  fs::create_directories(folder);
  const Descriptor& held = locks_.emplace_back(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(held.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw FileError(folder, "is in use by another run");
}

void Outputs::remove(OutputFile& file) {
  file.take_mode_and_owner();
  fs::remove(file.place());
  claims_.at(file.place()).clear();
}

void Outputs::commit(OutputFile& file, const Origin& origin) const {
  file.commit([&] {
    if (state_of(file.place()) != claims_.at(file.place()))
      throw FileError(file.path(), "was changed by another program meanwhile, and is left as it is");
    // Only the ledger tells a recording that was enhanced in place from one that was not.
    if (keeps_ledger_)
      Ledger::add(command_, file.place(), file.temporary_path(), origin, inputs_.contains(file.place()));
  });
}

void Outputs::write(const fs::path& path, std::string_view bytes) const {
  OutputFile file(path);
  file.append(bytes);
  commit(file);
}

void Outputs::adopt(const fs::path& path) const {
  if (keeps_ledger_ && !path.empty()) Ledger::add(command_, place_of(path), path, {}, false);
}

}  // namespace quell
