#include "nnet/tensor_view.h"

#include "base/error.h"

namespace quell {

void require_shape(const TensorView& tensor, int rows, int cols, const char* what) {
  if (tensor.rows != rows || tensor.cols != cols) {
    throw Error("{} is {} by {}, but must be {} by {}", what, tensor.rows, tensor.cols, rows, cols);
  }
}

int product_depth(Transposed transposed, const TensorView& a, const TensorView& b, const TensorView& c) {
  const int rows = transposed == Transposed::tn ? a.cols : a.rows;
  const int depth = transposed == Transposed::tn ? a.rows : a.cols;
  if (transposed == Transposed::nt) {
    require_shape(b, b.rows, depth, "a product's second operand");
  } else {
    require_shape(b, depth, b.cols, "a product's second operand");
  }
  require_shape(c, rows, transposed == Transposed::nt ? b.rows : b.cols, "a product's result");
  if (a.precision != b.precision) throw Error("a product's operands differ in precision");
  return depth;
}

}  // namespace quell
