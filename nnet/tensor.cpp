#include "nnet/tensor.h"

#include <algorithm>

namespace quell {

Tensor::Tensor(Backend& backend, int rows, int cols, Precision precision) {
  const int stride = stride_for(cols);
  memory_ = backend.allocate(static_cast<size_t>(round_up(rows, 8)) * stride * size_of(precision));
  view_ = {memory_.get(), precision, rows, cols, stride};
}

Tensor::Tensor(Backend& backend, const Matrix& values, Precision precision)
    : Tensor(backend, static_cast<int>(values.rows()), values.cols(), precision) {
  upload(backend, values, view_);
}

void Tensor::pack(Backend& backend, Packing packing) {
  packed_ = backend.pack(view_, packing);
  view_.packed = static_cast<const cpu::PackedWeights*>(packed_.get());
}

void Tensor::clear(Backend& backend, int first_row, int rows) const {
  const size_t row_bytes = static_cast<size_t>(view_.stride) * size_of(view_.precision);
  backend.clear(static_cast<char*>(view_.data) + first_row * row_bytes, rows * row_bytes);
}

void upload(Backend& backend, const Matrix& values, TensorView tensor) {
  require_shape(tensor, static_cast<int>(values.rows()), values.cols(), "an uploaded tensor");
  if (tensor.precision != Precision::fp32) {
    const Tensor widened(backend, values);
    backend.convert(widened, tensor);
    backend.wait();
    return;
  }
  Matrix padded(tensor.rows, tensor.stride);
  for (int row = 0; row < tensor.rows; ++row) std::ranges::copy(values.row(row), padded.row(row).begin());
  backend.copy_in(padded.values().data(), tensor.data, padded.values().size_bytes());
}

Matrix download(Backend& backend, TensorView tensor) {
  Tensor widened;
  if (tensor.precision != Precision::fp32) {
    widened = Tensor(backend, tensor.rows, tensor.cols);
    backend.convert(tensor, widened);
    tensor = widened;
  }
  Matrix padded(tensor.rows, tensor.stride);
  backend.copy_out(tensor.data, padded.values().data(), padded.values().size_bytes());
  Matrix values(tensor.rows, tensor.cols);
  for (int row = 0; row < tensor.rows; ++row)
    std::copy_n(padded.row(row).begin(), tensor.cols, values.row(row).begin());
  return values;
}

}  // namespace quell
