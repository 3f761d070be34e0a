#include "io/archives/ark.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "io/archives/growing_matrix.h"
#include "io/archives/kaldi_matrix.h"

namespace quell {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

bool is_blank_or_control(char letter) { return static_cast<uint8_t>(letter) <= ' '; }

class ArkReader : public FeatureReader {
 public:
  explicit ArkReader(ByteReader input) : input_(std::move(input)) {
    input_.skip_mark("\xEF\xBB\xBF");  // An editor may put a byte-order mark before a text archive.
  }

  std::optional<Utterance> next() override {
    input_.skip(kBlanks);
    if (input_.peek() == EOF) return std::nullopt;
    input_.set_place(fmt::format("the key at byte {}", input_.position()));
    Utterance utterance{.key = std::string(input_.until(kBlanks, kMaxKeyBytes))};
    if (std::ranges::any_of(utterance.key, is_blank_or_control))
      input_.fail("is not text: the file is damaged, or not a Kaldi archive");
    input_.set_place(fmt::format("utterance {}", utterance.key));
    input_.bytes(1);
    utterance.frames = read_kaldi_matrix(input_);
    return utterance;
  }

  int64_t position() const { return input_.position(); }

  Utterance read_at(int64_t position) {
    input_.seek(position);
    std::optional<Utterance> utterance = next();
    if (!utterance) throw FileError(input_.path(), "has become shorter since it was opened");
    return std::move(*utterance);
  }

 private:
  ByteReader input_;
};

class ArkWriter : public FeatureWriter {
 public:
  explicit ArkWriter(const std::filesystem::path& path)
      : ark_(path), scp_(scp_beside(path)), location_(std::filesystem::absolute(path).string()) {}

  void write(const Utterance& utterance) override {
    std::string key = utterance.key.empty() ? std::to_string(keys_.size()) : utterance.key;
    std::ranges::replace_if(key, is_blank_or_control, '_');
    if (key.size() > kMaxKeyBytes)
      throw FileError(ark_.path(), "a key of {} bytes is longer than the limit of {}", key.size(), kMaxKeyBytes);
    if (!keys_.insert(key).second) throw FileError(ark_.path(), "two utterances have the key {}", key);
    ark_.append(key + ' ');
    scp_.append(fmt::format("{} {}:{}\n", key, location_, ark_.size()));
    const int cols = utterance.frames.cols();
    last_.emplace(ark_, [cols](int64_t rows) { return kaldi_matrix_header(rows, cols); }, std::endian::little);
    extend(utterance.frames);
  }

  void extend(const Matrix& frames) override { last_.value().append(frames); }

  void commit() override {
    ark_.commit();
    scp_.commit();
  }

 private:
  OutputFile ark_, scp_;
  std::string location_;  // Absolute, so that the index works from any folder.
  std::unordered_set<std::string> keys_;
  std::optional<GrowingMatrix> last_;
};

}  // namespace

std::unique_ptr<FeatureReader> open_ark(ByteReader input) { return std::make_unique<ArkReader>(std::move(input)); }

std::vector<IndexedUtterance> index_ark(const std::filesystem::path& path) {
  std::vector<IndexedUtterance> index;
  ArkReader reader{ByteReader(path)};
  for (int64_t start = reader.position(); const auto utterance = reader.next(); start = reader.position()) {
    index.push_back(IndexedUtterance::of(
        *utterance, [name = path.string(), start] { return ArkReader(ByteReader(name)).read_at(start); }));
  }
  return index;
}

std::unique_ptr<FeatureWriter> create_ark(const std::filesystem::path& path, const Framing& /*framing*/) {
  return std::make_unique<ArkWriter>(path);
}

std::filesystem::path scp_beside(const std::filesystem::path& ark) {
  return std::filesystem::path(ark).replace_extension(".scp");
}

}  // namespace quell
