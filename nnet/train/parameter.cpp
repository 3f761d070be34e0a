#include "nnet/train/parameter.h"

#include <utility>

namespace quell {

Parameter::Parameter(Backend& backend, const Weights& initial, std::string name, std::vector<int64_t> shape,
                     Precision precision)
    : name_(std::move(name)),
      shape_(std::move(shape)),
      master_(backend, initial.matrix(name_, shape_)),
      gradient_(backend, master().rows, master().cols) {
  if (precision == Precision::fp32) return;
  rounded_ = Tensor(backend, master().rows, master().cols, precision);
  backend.convert(master_, rounded_);
}

void Parameter::store(Backend& backend, Weights& weights) const {
  const Matrix values = download(backend, master_);
  weights.set(name_, {shape_, {values.values().begin(), values.values().end()}});
}

}  // namespace quell
