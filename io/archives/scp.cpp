#include "io/archives/scp.h"

#include <algorithm>

#include "base/read_file.h"
#include "base/text.h"
#include "io/archives/kaldi_matrix.h"
#include "io/paths.h"

namespace quell {
namespace {

struct Extent {
  int64_t first, count;
};

/// "3:5" includes both ends; ":" or nothing is all. An end up to `slack` too far is taken as the last.
Extent parse_extent(std::string_view text, int64_t size, int slack, std::string_view what) {
  if (text.empty() || text == ":") return {0, size};
  const std::vector<std::string_view> ends = split(text, ':');
  const auto first = to_number<int64_t>(ends.front());
  const auto last = to_number<int64_t>(ends.back());
  if (ends.size() != 2 || !first || !last) throw Error("\"{}\" is not a range such as 3:5", text);
  if (*first < 0 || *first > *last || *first >= size || *last >= size + slack)
    throw Error("{} {} are asked for, but there are only 0:{}", what, text, size - 1);
  return {*first, std::min(*last, size - 1) - *first + 1};
}

Matrix cut_to_range(const Matrix& whole, std::string_view range) {
  constexpr int kRowSlack = 3;  // As in Kaldi, where ranges worked out from times can overshoot.
  const std::vector<std::string_view> parts = split(range, ',');
  if (parts.size() > 2) throw Error("[{}] is not a range such as [3:5] or [3:5,0:12]", range);
  const Extent rows = parse_extent(parts[0], whole.rows(), kRowSlack, "rows");
  const Extent cols = parse_extent(parts.size() == 2 ? parts[1] : "", whole.cols(), 0, "columns");
  Matrix part(rows.count, static_cast<int>(cols.count));
  for (int64_t row = 0; row < rows.count; ++row)
    std::ranges::copy(whole.row(rows.first + row).subspan(cols.first, cols.count), part.row(row).begin());
  return part;
}

struct Line {
  size_t number;
  std::string text;
};

std::vector<Line> filled_lines(const std::filesystem::path& scp) {
  std::vector<Line> lines;
  for (size_t number = 0; std::string& text : read_lines(scp)) {
    ++number;
    if (!text.empty() && !text.starts_with('#')) lines.push_back({number, std::move(text)});
  }
  if (lines.empty()) throw FileError(scp, "is empty");
  return lines;
}

struct Entry {
  std::string_view key, file, range;
  int64_t offset = 0;  // Without one, the file holds one matrix and no key.
};

Entry parse_entry(std::string_view line) {
  line = unquoted(line);  // A spreadsheet may quote the whole line.
  if (line.ends_with('|')) throw Error("it is a command, and an scp file never runs one");
  const size_t blank = line.find_first_of(" \t");
  if (blank == std::string_view::npos) throw Error("a key and a place are needed, as in \"utt1 feats.ark:5\"");
  Entry entry{.key = unquoted(line.substr(0, blank))};
  std::string_view place = unquoted(trimmed(line.substr(blank)));
  if (const size_t bracket = place.rfind('['); place.ends_with(']') && bracket != std::string_view::npos) {
    entry.range = place.substr(bracket + 1, place.size() - bracket - 2);
    place = unquoted(place.substr(0, bracket));
  }
  const size_t colon = place.rfind(':');
  const auto offset = colon == std::string_view::npos ? std::nullopt : to_number<int64_t>(place.substr(colon + 1));
  entry.file = offset ? place.substr(0, colon) : place;
  entry.offset = offset.value_or(0);
  return entry;
}

/// Reads what the lines of one scp file name, in any order.
class LineReader {
 public:
  explicit LineReader(std::filesystem::path path) : path_(std::move(path)) {}

  Utterance read(const Line& line) {
    try {
      return read_entry(line.text);
    } catch (const Error& error) {
      throw FileError(path_, "line {}: {}", line.number, error.what());
    }
  }

 private:
  Utterance read_entry(std::string_view line) {
    const Entry entry = parse_entry(line);
    Utterance utterance{.key = std::string(entry.key)};
    ByteReader& input = archive(entry.file);
    input.set_place(fmt::format("utterance {}", utterance.key));
    input.seek(entry.offset);
    utterance.frames = read_kaldi_matrix(input);
    if (!entry.range.empty()) utterance.frames = cut_to_range(utterance.frames, entry.range);
    return utterance;
  }

  ByteReader& archive(std::string_view name) {
    if (!archive_ || name != archive_name_) {
      archive_.emplace(listed_path(name, path_));
      archive_name_ = name;
    }
    return *archive_;
  }

  std::filesystem::path path_;
  std::optional<ByteReader> archive_;  // Lines in a row mostly name the same one.
  std::string archive_name_;
};

class ScpReader : public FeatureReader {
 public:
  explicit ScpReader(const std::filesystem::path& path) : reader_(path), lines_(filled_lines(path)) {}

  std::optional<Utterance> next() override {
    if (next_ == lines_.size()) return std::nullopt;
    return reader_.read(lines_[next_++]);
  }

 private:
  LineReader reader_;
  std::vector<Line> lines_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<FeatureReader> open_scp(const std::filesystem::path& path) { return std::make_unique<ScpReader>(path); }

std::set<std::filesystem::path> archives_of(const std::filesystem::path& path) {
  std::set<std::filesystem::path> archives;
  for (const Line& line : filled_lines(path)) {
    try {
      archives.insert(listed_path(parse_entry(line.text).file, path));
    } catch (const Error& error) {
      throw FileError(path, "line {}: {}", line.number, error.what());
    }
  }
  return archives;
}

std::vector<IndexedUtterance> index_scp(const std::filesystem::path& path) {
  std::vector<IndexedUtterance> index;
  LineReader reader(path);
  for (const Line& line : filled_lines(path))
    index.push_back(
        IndexedUtterance::of(reader.read(line), [name = path.string(), line] { return LineReader(name).read(line); }));
  return index;
}

}  // namespace quell
