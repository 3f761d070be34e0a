#include "io/archives/single_matrix.h"

#include <utility>

#include "io/archives/growing_matrix.h"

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
  SingleMatrixWriter(const std::filesystem::path& path, HeaderEncoder header, std::endian order)
      : file_(path), header_(std::move(header)), order_(order) {}

  void write(const Utterance& utterance) override {
    if (matrix_)
      throw FileError(file_.path(), "this format holds one recording, but there are more; write a .pfile or an .ark");
    const auto header = [this, cols = utterance.frames.cols(), hop = utterance.hop_seconds](int64_t rows) {
      return header_({rows, cols, hop});
    };
    matrix_.emplace(file_, header, order_).append(utterance.frames);
  }

  void extend(const Matrix& frames) override { matrix_.value().append(frames); }

  void commit() override {
    if (!matrix_) throw FileError(file_.path(), "there is no recording to write");
    file_.commit();
  }

 private:
  OutputFile file_;
  HeaderEncoder header_;
  std::endian order_;
  std::optional<GrowingMatrix> matrix_;
};

}  // namespace

std::unique_ptr<FeatureReader> serve_single_matrix(ByteReader& input, Matrix frames, double hop_seconds) {
  input.set_place("data");
  input.require_finite(frames);
  return std::make_unique<SingleMatrixReader>(
      Utterance{.key = "0", .frames = std::move(frames), .hop_seconds = hop_seconds});
}

std::unique_ptr<FeatureWriter> create_single_matrix(const std::filesystem::path& path, HeaderEncoder header,
                                                    std::endian order) {
  return std::make_unique<SingleMatrixWriter>(path, std::move(header), order);
}

}  // namespace quell
