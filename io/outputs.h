#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "base/reporter.h"
#include "base/settings.h"
#include "io/ledger.h"
#include "io/output_file.h"
#include "io/sources.h"

namespace quell {

/// The rule for all that a command writes: without --overwrite, it replaces neither an input nor a file that it did
/// not write itself. A command names its inputs, claims its outputs before it works, and commits them through this.
/// Only `commit` may be called by several threads.
class Outputs {
 public:
  explicit Outputs(std::string command) : command_(std::move(command)) {}

  /// Adds --overwrite.
  void declare(Settings& settings);
  bool overwrites() const { return overwrites_; }
  /// From now on no ledger is kept or read, so every file that exists needs --overwrite.
  void keep_no_ledger() { keeps_ledger_ = false; }

  /// An empty path stands for an option that was not given, here and in `claim`.
  void add_input(const std::filesystem::path& path);
  void add_inputs(const std::vector<SourceFile>& files);
  bool is_input(const std::filesystem::path& path) const;

  /// How this command made the file, if it did and the file has not changed since.
  std::optional<Origin> origin_of(const std::filesystem::path& path, bool under_any_name = false);
  /// Takes this command's outputs out of the files found in `folder`, unless it holds nothing else.
  void drop_own(const std::filesystem::path& folder, std::vector<SourceFile>& files, Reporter& reporter);

  /// Throws an Error if the rule forbids writing there, or if the place is claimed already.
  void claim(const std::filesystem::path& path);
  /// Makes the folder, and keeps other runs that lock it out of it until this object goes.
  void lock(const std::filesystem::path& folder);

  /// Removes now what the file of a claim is to replace.
  void remove(OutputFile& file);
  /// Commits the file of a claim, unless something else has written there since.
  void commit(OutputFile& file, const Origin& origin = {}) const;
  void write(const std::filesystem::path& path, std::string_view bytes) const;
  /// For the file of a claim that other code has committed.
  void adopt(const std::filesystem::path& path) const;

 private:
  std::string command_;
  bool overwrites_ = false, keeps_ledger_ = true;
  std::set<std::string> inputs_;
  std::map<std::string, std::string> claims_;  ///< The state of each place when it was claimed.
  std::map<std::string, Ledger> ledgers_;
  std::vector<Descriptor> locks_;
};

}  // namespace quell
