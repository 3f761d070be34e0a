#include "trainer/parameter.h"

#include <algorithm>

namespace quell {
namespace {

// Every padded tensor is a whole number of such rows, and each row starts on 256 bytes in either precision.
constexpr int kFlatCols = 128;

}  // namespace

TensorView Parameter::within(TensorView flat) const {
  if (flat.data == nullptr) return {};
  return {flat.rows_from(first_flat_row_).data, flat.precision, master_.rows, master_.cols, master_.stride};
}

void Parameter::store(Backend& backend, Weights& weights) const {
  const Matrix values = download(backend, master_);
  weights.set(name(), {spec_.shape, {values.values().begin(), values.values().end()}});
}

ParameterSet::ParameterSet(Backend& backend, const Weights& initial, const std::vector<ParameterSpec>& specs,
                           Precision precision)
    : parameters_(specs.size()) {
  for (size_t index = 0; index < specs.size(); ++index) parameters_[index].spec_ = specs[index];
  int flat_rows = 0;
  const auto add_to_flat = [&](bool is_hidden, bool is_decayed) {
    for (Parameter& parameter : parameters_) {
      if (parameter.is_hidden() != is_hidden || parameter.is_decayed() != is_decayed) continue;
      const std::vector<int64_t>& shape = parameter.spec_.shape;
      const auto rows = static_cast<int>(shape.size() == 1 ? 1 : shape.front());
      const auto cols = static_cast<int>(shape.back());
      parameter.master_ = {.rows = rows, .cols = cols, .stride = Tensor::stride_for(cols)};
      parameter.first_flat_row_ = flat_rows;
      flat_rows += static_cast<int>(int64_t{round_up(rows, 8)} * parameter.master_.stride / kFlatCols);
    }
    return flat_rows;
  };
  hidden_rows_ = add_to_flat(true, true);
  decayed_rows_ = add_to_flat(false, true);
  add_to_flat(false, false);

  masters_ = Tensor(backend, flat_rows, kFlatCols);
  gradients_ = Tensor(backend, flat_rows, kFlatCols);
  if (precision == Precision::bf16) {
    rounded_ = Tensor(backend, flat_rows, kFlatCols, Precision::bf16);
  }
  for (Parameter& parameter : parameters_) {
    parameter.master_ = parameter.within(masters_);
    parameter.gradient_ = parameter.within(gradients_);
    if (parameter.spec_.is_operand) parameter.rounded_ = parameter.within(rounded_);
    upload(backend, initial.matrix(parameter.name(), parameter.spec_.shape), parameter.master_);
  }
  if (rounded().data != nullptr) backend.convert(masters_, rounded_);
}

std::vector<TensorView> ParameterSet::operands() const {
  std::vector<TensorView> views(parameters_.size());
  std::ranges::transform(parameters_, views.begin(), &Parameter::operand);
  return views;
}

}  // namespace quell
