#include "io/archives/pfile.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "io/output_file.h"

namespace quell {
namespace {

constexpr std::endian kOrder = std::endian::big;
constexpr int64_t kHeaderBytes = 32768;
constexpr std::string_view kMagic = "-pfile_header";
constexpr int64_t kMaxCount = std::numeric_limits<int32_t>::max();
constexpr int kWordBytes = 4;
constexpr int kIndexColumns = 2;  // Each row starts with the numbers of its sentence and its frame.

class PfileReader : public FeatureReader {
 public:
  explicit PfileReader(ByteReader input) : input_(std::move(input)) {
    if (!looks_like_pfile(input_)) input_.fail("not a pfile: it does not start with \"{}\"", kMagic);
    input_.seek(0);
    const std::string_view padded = input_.bytes(kHeaderBytes);
    const std::vector<std::string_view> lines = split(padded.substr(0, padded.find('\0')), '\n');
    sentences_ = field(lines, "-num_sentences", kMaxCount);
    rows_ = field(lines, "-num_frames", kMaxCount);
    features_ = static_cast<int>(field(lines, "-num_features", kMaxFeatureColumns));
    labels_ = static_cast<int>(field(lines, "-num_labels", kMaxFeatureColumns));
    check_size();
    read_index();
  }

  PfileReader(const PfileIndex& index, int64_t sentence) : PfileReader(ByteReader(index.path)) {
    if (sentences_ != index.sentences() || rows_ != index.starts.back()) input_.fail("changed since it was opened");
    starts_ = index.starts;
    start_at(sentence);
  }

  /// Before the first sentence: each is then checked against the file's table, if it has one.
  void read_table() {
    if (!has_table_) return;
    input_.set_place("table of sentences");
    seek_row(rows_);
    while (input_.remaining() > 0) table_.push_back(input_.number<int32_t>(kOrder));
    if (table_.front() != 0 || table_.back() != rows_ || !std::ranges::is_sorted(table_))
      input_.fail("its rows do not rise from 0 to {}", rows_);
    starts_ = table_;
    start_at(0);
  }

  /// Uses the reader up.
  PfileIndex make_index() {
    read_table();
    if (!has_table_) {
      table_ = {0};
      while (next()) table_.push_back(row_);
    }
    return {input_.path(), features_, std::move(table_)};
  }

  std::optional<Utterance> next() override {
    if (sentence_ == sentences_) {
      if (row_ < rows_) input_.fail("the header promises {} sentences, but more follow from row {}", sentences_, row_);
      return std::nullopt;
    }
    input_.set_place(fmt::format("sentence {}", sentence_));
    if (row_ == rows_ && !has_table_) input_.fail("missing, though the header promises {} sentences", sentences_);
    Utterance utterance{.key = std::to_string(sentence_), .frames = Matrix(0, features_), .label_columns = labels_};
    if (!starts_.empty()) utterance.frames = Matrix(listed_length(), features_);
    utterance.frames.resize_rows(0);  // The room stays.
    while (row_ < rows_ && row_sentence_ == sentence_) read_frame(utterance);
    if (row_ < rows_ &&
        (row_sentence_ < sentence_ || row_frame_ != 0 || (!has_table_ && row_sentence_ > sentence_ + 1)))
      fail_out_of_order();
    if (!starts_.empty() && utterance.frames.rows() != listed_length())
      input_.fail("it has {} frames, but the table of sentences says {}", utterance.frames.rows(), listed_length());
    input_.require_finite(utterance.frames);
    ++sentence_;
    return utterance;
  }

 private:
  int64_t field(const std::vector<std::string_view>& lines, std::string_view name, int64_t max) const {
    for (const std::string_view line : lines) {
      if (line.substr(0, line.find_first_of(" \t")) != name) continue;
      const auto value = to_number<int64_t>(trimmed(line.substr(name.size())));
      if (!value || *value < 0 || *value > max) input_.fail("{} must be a number from 0 to {}", name, max);
      return *value;
    }
    input_.fail("{} is missing", name);
  }

  void check_size() {
    const int64_t row_bytes = rows_ * (kIndexColumns + features_ + labels_) * kWordBytes;
    const int64_t table_bytes = (sentences_ + 1) * kWordBytes;
    has_table_ = input_.remaining() == row_bytes + table_bytes;
    if (has_table_ || input_.remaining() == row_bytes) return;
    input_.fail(
        "{} sentences with {} frames of {} features and {} labels need {} bytes, but the file has {}: {}", sentences_,
        rows_, features_, labels_, kHeaderBytes + row_bytes + table_bytes, input_.size(),
        input_.remaining() < row_bytes + table_bytes ? "it is cut off, or the header is wrong" : "the header is wrong");
  }

  void seek_row(int64_t row) { input_.seek(kHeaderBytes + row * (kIndexColumns + features_ + labels_) * kWordBytes); }

  int64_t listed_length() const { return starts_[sentence_ + 1] - starts_[sentence_]; }

  void start_at(int64_t sentence) {
    sentence_ = sentence;
    row_ = starts_[sentence];
    seek_row(row_);
    read_index();
  }

  void read_index() {
    if (row_ == rows_) return;
    row_sentence_ = input_.number<int32_t>(kOrder);
    row_frame_ = input_.number<int32_t>(kOrder);
  }

  void read_frame(Utterance& utterance) {
    const int64_t frame = utterance.frames.rows();
    if (row_frame_ != frame) fail_out_of_order();
    utterance.frames.resize_rows(frame + 1);
    const char* words = input_.bytes((features_ + labels_) * kWordBytes).data();
    const std::span<float> values = utterance.frames.row(frame);
    for (size_t i = 0; i < values.size(); ++i) values[i] = load<float>(words + i * kWordBytes, kOrder);
    for (int i = 0; i < labels_; ++i)
      utterance.labels.push_back(load<int32_t>(words + (features_ + i) * kWordBytes, kOrder));
    ++row_;
    read_index();
  }

  [[noreturn]] void fail_out_of_order() const {
    input_.fail("row {} is out of order: it is marked as frame {} of sentence {}", row_, row_frame_, row_sentence_);
  }

  ByteReader input_;
  std::vector<int64_t> table_;
  std::span<const int64_t> starts_;  // Those of `table_` or of an index, if either is known.
  int64_t sentences_ = 0, rows_ = 0;
  int features_ = 0, labels_ = 0;
  bool has_table_ = false;  // Only the table of start rows can vouch for a sentence without frames.
  int64_t sentence_ = 0, row_ = 0;
  int32_t row_sentence_ = 0, row_frame_ = 0;  // The marks of `row_`, which are read ahead.
};

class PfileWriter : public FeatureWriter {
 public:
  explicit PfileWriter(const std::filesystem::path& path) : file_(path) { file_.append(header()); }

  void write(const Utterance& utterance) override {
    const Matrix& frames = utterance.frames;
    if (starts_.back() == 0) {
      features_ = frames.cols();
      labels_ = utterance.label_columns;
    }
    if (frames.rows() > 0 && (frames.cols() != features_ || utterance.label_columns != labels_)) {
      throw FileError(file_.path(),
                      "{} has {} features and {} labels a frame, but the sentences before it have {} and {}",
                      utterance.key, frames.cols(), utterance.label_columns, features_, labels_);
    }
    starts_.push_back(starts_.back());
    append_frames(frames, utterance.labels);
  }

  void extend(const Matrix& frames) override { append_frames(frames, {}); }

  void commit() override {
    std::string table;
    append_numbers<int32_t>(table, starts_, kOrder);
    file_.append(table);
    file_.write_at(0, header());
    file_.commit();
  }

 private:
  int32_t sentences() const { return static_cast<int32_t>(starts_.size()) - 1; }

  void append_frames(const Matrix& frames, std::span<const int32_t> labels) {
    if (starts_.back() + frames.rows() > kMaxCount)
      throw FileError(file_.path(), "a pfile holds at most {} frames; write an .ark instead", kMaxCount);
    const int32_t sentence = sentences() - 1;
    std::string bytes;
    for (int64_t row = 0; row < frames.rows(); ++row, ++starts_.back()) {
      append_number<int32_t>(bytes, sentence, kOrder);
      append_number<int32_t>(bytes, starts_.back() - starts_[sentence], kOrder);
      append_numbers(bytes, frames.row(row), kOrder);
      append_numbers(bytes, labels.subspan(row * labels_, labels_), kOrder);
    }
    file_.append(bytes);
  }

  std::string header() const {
    const int64_t rows = starts_.back();
    const int cols = kIndexColumns + features_ + labels_;
    std::string text = fmt::format("{} version 0 size {}\n", kMagic, kHeaderBytes);
    text += fmt::format("-num_sentences {}\n-num_frames {}\n", sentences(), rows);
    text += fmt::format("-first_feature_column {}\n-num_features {}\n", kIndexColumns, features_);
    text += fmt::format("-first_label_column {}\n-num_labels {}\n", kIndexColumns + features_, labels_);
    text += fmt::format("-format dd{}{}\n", std::string(features_, 'f'), std::string(labels_, 'd'));
    text += fmt::format("-data size {} offset 0 ndim 2 nrow {} ncol {}\n", rows * cols, rows, cols);
    text += fmt::format("-sent_table_data size {} offset {} ndim 1\n-end\n", starts_.size(), rows * cols);
    if (std::ssize(text) > kHeaderBytes) throw FileError(file_.path(), "{} columns do not fit a pfile's header", cols);
    text.resize(kHeaderBytes);
    return text;
  }

  OutputFile file_;
  int features_ = 0, labels_ = 0;
  std::vector<int32_t> starts_{0};  // The first row of each sentence, then the total.
};

}  // namespace

std::unique_ptr<FeatureReader> open_pfile(ByteReader input) {
  auto reader = std::make_unique<PfileReader>(std::move(input));
  reader->read_table();
  return reader;
}

bool looks_like_pfile(ByteReader& input) { return input.skip_mark(kMagic); }

std::unique_ptr<FeatureReader> PfileIndex::open_at(int64_t sentence) const {
  return std::make_unique<PfileReader>(*this, sentence);
}

PfileIndex index_pfile(const std::filesystem::path& path) { return PfileReader(ByteReader(path)).make_index(); }

std::vector<IndexedUtterance> index_sentences(const std::filesystem::path& path) {
  const auto pfile = std::make_shared<const PfileIndex>(index_pfile(path));
  std::vector<IndexedUtterance> index;
  index.reserve(pfile->sentences());
  for (int64_t sentence = 0; sentence < pfile->sentences(); ++sentence) {
    index.push_back({std::to_string(sentence), pfile->length(sentence), pfile->features,
                     [pfile, sentence] { return pfile->open_at(sentence)->next().value(); }});
  }
  return index;
}

std::unique_ptr<FeatureWriter> create_pfile(const std::filesystem::path& path, const Framing& /*framing*/) {
  return std::make_unique<PfileWriter>(path);
}

}  // namespace quell
