#include "io/archives/scp.h"

#include <algorithm>

#include "base/text.h"
#include "io/archives/kaldi_matrix.h"
#include "io/list_lines.h"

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

std::vector<ListLine> entry_lines(const std::filesystem::path& scp) {
  std::vector<ListLine> lines = read_list_lines(scp);
  std::erase_if(lines, [](const ListLine& line) { return line.text.starts_with('#'); });
  if (lines.empty()) throw FileError(scp, "is empty");
  return lines;
}

struct Entry {
  std::string_view key, range;
  FileAndOffset start;  // Without an offset, the file holds one matrix and no key.
};

Entry parse_entry(std::string_view line) {
  if (unquoted(line).ends_with('|')) throw Error("it is a command, and an scp file never runs one");
  const std::optional<KeyAndPlace> parts = split_key(line);
  if (!parts) throw Error("a key and a place are needed, as in \"utt1 feats.ark:5\"");
  Entry entry{.key = parts->key};
  std::string_view place = parts->place;
  if (const size_t bracket = place.rfind('['); place.ends_with(']') && bracket != std::string_view::npos) {
    entry.range = place.substr(bracket + 1, place.size() - bracket - 2);
    place = unquoted(place.substr(0, bracket));
  }
  entry.start = split_offset(place).value_or(FileAndOffset{place});
  return entry;
}

/// Reads what the lines of one scp file name, in any order.
class LineReader {
 public:
  explicit LineReader(std::filesystem::path path) : path_(std::move(path)) {}

  Utterance read(const ListLine& line) {
    return line.with_place(path_, [&] { return read_entry(line.text); });
  }

 private:
  Utterance read_entry(std::string_view line) {
    const Entry entry = parse_entry(line);
    Utterance utterance{.key = std::string(entry.key)};
    ByteReader& input = archive(entry.start.file);
    input.set_place(fmt::format("utterance {}", utterance.key));
    input.seek(entry.start.offset);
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
  explicit ScpReader(const std::filesystem::path& path) : reader_(path), lines_(entry_lines(path)) {}

  std::optional<Utterance> next() override {
    if (next_ == lines_.size()) return std::nullopt;
    return reader_.read(lines_[next_++]);
  }

 private:
  LineReader reader_;
  std::vector<ListLine> lines_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<FeatureReader> open_scp(const std::filesystem::path& path) { return std::make_unique<ScpReader>(path); }

std::set<std::filesystem::path> archives_of(const std::filesystem::path& path) {
  std::set<std::filesystem::path> archives;
  for (const ListLine& line : entry_lines(path)) {
    archives.insert(line.with_place(path, [&] { return listed_path(parse_entry(line.text).start.file, path); }));
  }
  return archives;
}

std::vector<IndexedUtterance> index_scp(const std::filesystem::path& path) {
  std::vector<IndexedUtterance> index;
  LineReader reader(path);
  for (const ListLine& line : entry_lines(path))
    index.push_back(
        IndexedUtterance::of(reader.read(line), [name = path.string(), line] { return LineReader(name).read(line); }));
  return index;
}

}  // namespace quell
