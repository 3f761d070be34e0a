#pragma once

#include <type_traits>
#include <variant>

#include "nnet/ops/activate.h"
#include "nnet/ops/add.h"
#include "nnet/ops/band_bias.h"
#include "nnet/ops/convolution.h"
#include "nnet/ops/drop.h"
#include "nnet/ops/linear.h"
#include "nnet/ops/mix_bands.h"
#include "nnet/ops/multiply.h"
#include "nnet/ops/rms_norm.h"
#include "nnet/ops/scan.h"
#include "nnet/ops/silu.h"

namespace quell {

using AnyOperation =
    std::variant<Activate, Add, BandBias, Convolution, Drop, Linear, MixBands, Multiply, RmsNorm, Scan, Silu>;

/// The backward pass itself takes gradients through products and sums.
template <class Kind>
constexpr bool kHasBackwardKernel =
    !std::is_same_v<std::remove_cvref_t<Kind>, Linear> && !std::is_same_v<std::remove_cvref_t<Kind>, Add>;

/// A type of its own, so that back ends can name it without this list.
struct Operation : AnyOperation {
  using AnyOperation::AnyOperation;

  template <class Visitor>
  auto visit(const Visitor& visitor) const {
    return std::visit(visitor, static_cast<const AnyOperation&>(*this));
  }
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(this);
  }
};

}  // namespace quell
