#include "score/joined_tables.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "io/audio_reader.h"
#include "score/measures/scores.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using Row = CsvTable::Row;

/// Finds a table's rows by their `file`: a recording's name, with or without its extension, or a path.
class RowIndex {
 public:
  explicit RowIndex(const CsvTable& table) : table_(table), system_(table.find_column("system")) {
    const size_t file = table.column("file"), path = table.find_column("path").value_or(file);
    for (const Row& row : table.rows) {
      const fs::path name = row.fields[file];
      if (path == file) by_name_.emplace(name, &row);
      if (path == file && has_audio_extension(name)) by_name_.emplace(fs::path(name).replace_extension(), &row);
      if (is_file(row.fields[path])) by_place_.emplace(place_of(row.fields[path]), &row);
    }
  }

  bool names_systems() const { return system_.has_value(); }

  // These give null if there is no such row.

  const Row* for_path(const fs::path& path) const {
    return path.empty() ? nullptr : find(by_place_, place_of(path), {});
  }
  const Row* for_name(const std::string& name, const std::string& system = {}) const {
    return find(by_name_, name, system);
  }

 private:
  using Rows = std::multimap<std::string, const Row*>;

  const Row* find(const Rows& rows, const std::string& key, const std::string& system) const {
    const Row* found = nullptr;
    for (auto [entry, end] = rows.equal_range(key); entry != end; ++entry) {
      const Row* row = entry->second;
      if (system_ && !system.empty() && row->fields[*system_] != system) continue;
      if (found != nullptr && found->fields != row->fields)
        throw FileError(table_.path, "lines {} and {} are both for {}", found->line, row->line, key);
      found = row;
    }
    return found;
  }

  const CsvTable& table_;
  std::optional<size_t> system_;
  Rows by_name_, by_place_;
};

/// NaN for a field that says there is no value, and empty for other text.
std::optional<double> number_in(const CsvTable& table, const Row& row, size_t column) {
  std::string text = lower_case(trimmed(row.fields[column]));
  if (text.empty() || text == "na" || text == "n/a") return NAN;
  if (table.may_have_decimal_commas) std::ranges::replace(text, ',', '.');
  const auto number = to_number<double>(text);
  return number && std::isinf(*number) ? std::nullopt : number;
}

/// Those that hold numbers. Throws a FileError if there is none, or if one holds text as well.
std::vector<size_t> measure_columns(const CsvTable& table) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < table.headings.size(); ++column) {
    const std::string heading = lower_case(table.headings[column]);
    // pandas saves its index without a heading.
    if (heading.empty() || heading == "file" || heading == "path" || heading == "system") continue;
    const auto is_number = [&](const Row& row) { return !std::isnan(number_in(table, row, column).value_or(NAN)); };
    if (std::ranges::none_of(table.rows, is_number)) continue;
    for (const Row& row : table.rows) {
      if (number_in(table, row, column)) continue;
      throw FileError(table.path, "line {}: {} is '{}', which is not a number", row.line, table.headings[column],
                      row.fields[column]);
    }
    columns.push_back(column);
  }
  if (columns.empty()) throw FileError(table.path, "has no column of numbers");
  return columns;
}

/// A measure stands in the same objects and rows as these.
bool is_taken(std::string_view key, const ScoreOptions& options) {
  constexpr std::string_view kKeys[] = {"name",    "files",   "ci95",     "noisy",        "gain",    "difference",
                                        "groups",  "column",  "value",    "counts",       "shifted", "silent",
                                        "skipped", "seconds", "shift_ms", "skipped_files"};
  return std::ranges::count(kKeys, key) > 0 || (!options.clean.empty() && std::ranges::count(kScoreKeys, key) > 0);
}

/// Adds the measure if it is new.
size_t index_of(const Measure& measure, Evaluation& evaluation) {
  std::vector<Measure>& measures = evaluation.measures;
  const size_t index = std::ranges::find(measures, measure.key, &Measure::key) - measures.begin();
  if (index < measures.size()) return index;
  measures.push_back(measure);
  for (ScoredFile& file : evaluation.files) {
    for (ScoredVersion& version : file.versions) version.values.push_back(NAN);
  }
  return index;
}

void add_measures(const CsvTable& table, Evaluation& evaluation) {
  const RowIndex rows(table);
  std::vector<std::pair<size_t, size_t>> measure_of_column;
  for (const size_t column : measure_columns(table))
    measure_of_column.emplace_back(column, index_of(Measure::named(table.headings[column]), evaluation));

  bool is_used = false;
  for (ScoredFile& file : evaluation.files) {
    for (size_t version = 0; version < file.versions.size(); ++version) {
      const bool is_system = version < evaluation.systems();
      const Row* row = rows.for_path(file.recording.versions[version].path);
      if (row == nullptr && (rows.names_systems() || (is_system && evaluation.systems() == 1)))
        row = rows.for_name(file.recording.name, (is_system ? evaluation.system(version) : evaluation.noisy()).name);
      if (row == nullptr) continue;
      is_used = true;
      for (const auto& [column, measure] : measure_of_column) {
        double& value = file.versions[version].values[measure];
        if (!std::isnan(value))
          throw FileError(table.path, "line {}: {} was given already", row->line, table.headings[column]);
        value = number_in(table, *row, column).value();
      }
    }
  }
  if (is_used) return;
  throw FileError(table.path, "has no row for any of the files, such as {}{}",
                  evaluation.files[0].recording.versions[0].path.string(),
                  evaluation.systems() > 1 ? "; with several systems, it needs a column 'path' or 'system'" : "");
}

void drop_unpaired_values(Evaluation& evaluation, size_t measure, Reporter& reporter) {
  std::vector<size_t> measured;
  for (size_t version = 0; version < evaluation.files[0].versions.size(); ++version) {
    if (!values_of(evaluation.files, {.version = version}, measure).empty()) measured.push_back(version);
  }
  std::vector<std::string> lacking;
  for (ScoredFile& file : evaluation.files) {
    const auto gap =
        std::ranges::find_if(measured, [&](size_t own) { return std::isnan(file.versions[own].values[measure]); });
    if (gap == measured.end()) continue;
    lacking.push_back(file.recording.versions[*gap].path);
    for (ScoredVersion& version : file.versions) version.values[measure] = NAN;
  }
  if (lacking.empty()) return;
  reporter.warn(fmt::format("the means of {} leave out {} without a value: {}", evaluation.measures[measure].title,
                            counted(std::ssize(lacking), "recording"), abridged(lacking)));
}

void add_labels(const CsvTable& manifest, Evaluation& evaluation) {
  const RowIndex rows(manifest);
  for (ScoredFile& file : evaluation.files) {
    const RecordingFiles& recording = file.recording;
    const Row* row = rows.for_name(recording.name);
    if (row == nullptr) row = rows.for_path(recording.clean.path);
    if (row == nullptr) row = rows.for_path(recording.versions.back().path);
    if (row == nullptr) throw FileError(manifest.path, "has no row for {}", recording.name);
    for (const std::string& column : evaluation.options.group_by)
      file.labels.emplace_back(trimmed(row->fields[manifest.column(column)]));
  }
}

}  // namespace

JoinedTables::JoinedTables(const ScoreOptions& options) : measures_(options.with.begin(), options.with.end()) {
  for (const CsvTable& table : measures_) {
    table.column("file");
    for (const size_t column : measure_columns(table)) {
      if (const std::string key = Measure::named(table.headings[column]).key; is_taken(key, options))
        throw FileError(table.path, "has a column '{}', as the results do already; rename it", key);
    }
  }
  if (options.manifest.empty()) return;
  manifest_.emplace(options.manifest).column("file");
  for (const std::string& column : options.group_by) manifest_->column(column);
}

void JoinedTables::join(Evaluation& evaluation, Reporter& reporter) const {
  const size_t own_measures = evaluation.measures.size();
  for (const CsvTable& table : measures_) add_measures(table, evaluation);
  for (size_t measure = own_measures; measure < evaluation.measures.size(); ++measure)
    drop_unpaired_values(evaluation, measure, reporter);
  if (manifest_) add_labels(*manifest_, evaluation);
}

}  // namespace quell
