#pragma once

#include <functional>

#include "base/matrix.h"
#include "io/byte_order.h"
#include "io/output_file.h"

namespace quell {

/// A matrix at the end of a file: a header that states its size, then floats. Rows may be added to it.
class GrowingMatrix {
 public:
  /// Gives as many bytes for any number of rows.
  using Header = std::function<std::string(int64_t rows)>;

  GrowingMatrix(OutputFile& file, Header header, std::endian order)
      : file_(file), start_(file.size()), header_(std::move(header)), order_(order) {}

  void append(const Matrix& frames) {
    file_.write_at(start_, header_(rows_ += frames.rows()));
    std::string bytes;
    append_numbers(bytes, frames.values(), order_);
    file_.append(bytes);
  }

 private:
  OutputFile& file_;
  int64_t start_;
  Header header_;
  std::endian order_;
  int64_t rows_ = 0;
};

}  // namespace quell
