#include "trainer/corpus/feature_index.h"

#include "base/limits.h"
#include "base/read_file.h"
#include "base/text.h"
#include "features/io/archives/kaldi_matrix.h"
#include "features/io/archives/pfile.h"
#include "features/io/extension.h"
#include "features/io/paths.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using Read = std::function<Utterance()>;

Read matrix_at(const fs::path& ark, int64_t offset) {
  return [name = ark.string(), offset] {
    ByteReader input(name);
    input.set_place(fmt::format("the matrix at byte {}", offset));
    input.seek(offset);
    return Utterance{.frames = read_kaldi_matrix(input)};
  };
}

std::vector<IndexedUtterance> index_sentences(const fs::path& path) {
  const auto pfile = std::make_shared<const PfileIndex>(index_pfile(path));
  std::vector<IndexedUtterance> index;
  index.reserve(pfile->sentences());
  for (int64_t sentence = 0; sentence < pfile->sentences(); ++sentence) {
    index.push_back({std::to_string(sentence), pfile->length(sentence), pfile->features,
                     [pfile, sentence] { return pfile->open_at(sentence)->next().value(); }});
  }
  return index;
}

std::vector<IndexedUtterance> index_ark(const fs::path& path) {
  constexpr std::string_view kBlanks = " \t\r\n";
  std::vector<IndexedUtterance> index;
  ByteReader input(path);
  input.skip_mark("\xEF\xBB\xBF");
  for (input.skip(kBlanks); input.peek() != EOF; input.skip(kBlanks)) {
    input.set_place(fmt::format("the utterance at byte {}", input.position()));
    std::string key(input.until(kBlanks, kMaxKeyBytes));
    input.bytes(1);
    Read read = matrix_at(path, input.position());
    const Matrix frames = read_kaldi_matrix(input);
    index.push_back({std::move(key), frames.rows(), frames.cols(), std::move(read)});
  }
  return index;
}

/// A line that is more than "key file:offset", such as one with a range, keeps its utterance in memory.
Read scp_entry(const fs::path& scp, std::string_view line, Utterance utterance) {
  const std::string_view place = trimmed(line.substr(utterance.key.size()));
  const size_t colon = place.rfind(':');
  const auto offset = colon == std::string_view::npos ? std::nullopt : to_number<int64_t>(place.substr(colon + 1));
  if (!offset) return [utterance = std::move(utterance)] { return utterance; };
  return matrix_at(listed_path(place.substr(0, colon), scp), *offset);
}

std::vector<IndexedUtterance> index_scp(const fs::path& path) {
  std::vector<IndexedUtterance> index;
  const auto reader = open_features(path);
  for (const std::string& line : read_lines(path)) {
    if (line.empty()) continue;
    Utterance utterance = reader->next().value();
    index.push_back({utterance.key, utterance.frames.rows(), utterance.frames.cols()});
    index.back().read = scp_entry(path, line, std::move(utterance));
  }
  return index;
}

}  // namespace

std::vector<IndexedUtterance> index_features(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".pfile") return index_sentences(path);
  if (extension == ".ark") return index_ark(path);
  if (extension == ".scp") return index_scp(path);
  const Read read = [path] { return open_features(path)->next().value(); };
  const Utterance only = read();
  return {{only.key, only.frames.rows(), only.frames.cols(), read}};
}

}  // namespace quell
