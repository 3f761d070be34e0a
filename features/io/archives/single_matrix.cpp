#include "features/io/archives/single_matrix.h"

#include <utility>

#include "features/io/output_file.h"

namespace quell {
namespace {

class SingleMatrixReader : public FeatureReader {
 public:
  explicit SingleMatrixReader(Utterance utterance) : utterance_(std::move(utterance)) {}

  std::optional<Utterance> next() override { return std::exchange(utterance_, std::nullopt); }

 private:
  std::optional<Utterance> utterance_;
};

class SingleMatrixWriter : public FeatureWriter {
 public:
  SingleMatrixWriter(const std::filesystem::path& path, std::function<std::string(const Utterance&)> encode)
      : file_(path), encode_(std::move(encode)) {}

  void write(const Utterance& utterance) override {
    if (file_.size() > 0)
      throw FileError(file_.path(), "this format holds one recording, but there are more; write a .pfile or an .ark");
    file_.append(encode_(utterance));
  }

  void commit() override {
    if (file_.size() == 0) throw FileError(file_.path(), "there is no recording to write");
    file_.commit();
  }

 private:
  OutputFile file_;
  std::function<std::string(const Utterance&)> encode_;
};

}  // namespace

std::unique_ptr<FeatureReader> serve_single_matrix(ByteReader& input, Matrix frames, double hop_seconds) {
  input.set_place("data");
  input.require_finite(frames);
  return std::make_unique<SingleMatrixReader>(
      Utterance{.key = "0", .frames = std::move(frames), .hop_seconds = hop_seconds});
}

std::unique_ptr<FeatureWriter> create_single_matrix(const std::filesystem::path& path,
                                                    std::function<std::string(const Utterance&)> encode) {
  return std::make_unique<SingleMatrixWriter>(path, std::move(encode));
}

}  // namespace quell
