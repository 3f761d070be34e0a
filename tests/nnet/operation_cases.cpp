#include "tests/nnet/operation_cases.h"

namespace quell {

namespace {

Reference exact_sigmoid(const Reference& x) { return reference_activation(Activation::sigmoid, x); }
Reference exact_silu(const Reference& x) { return x * exact_sigmoid(x); }

Reference exact_linear(const Reference& x, const ExactCall& call, int first_parameter = 0) {
  return product(x, call.parameters[first_parameter].transpose()).rowwise() +
         call.parameters[first_parameter + 1].row(0);
}

Reference exact_dropout(Reference x, float probability, const DropoutSeed& seed) {
  const Dropout dropout = Dropout::of(probability, 1).seeded(seed);
  for (int row = 0; row < x.rows() && dropout.is_on(); ++row) {
    for (int col = 0; col < x.cols(); col += Dropout::kGroup) {
      float factors[Dropout::kGroup] = {1, 1, 1, 1, 1, 1, 1, 1};
      dropout.apply(philox(dropout.counter(*seed.step, row, col), seed.seed), factors);
      for (int i = 0; i < Dropout::kGroup; ++i) x(row, col + i) *= factors[i];
    }
  }
  return x;
}

Reference exact_norm(const ExactCall& call) {
  const Reference scaled = call.x.colwise() / (call.x.square().rowwise().mean() + 1e-5).sqrt();
  return scaled.rowwise() * call.parameters[0].row(0);
}

OperationCase convolution_case(const std::string& name, Convolution filter) {
  const auto exact = [filter](const ExactCall& call) {
    const ClipShape shape = call.shape;
    Reference y = Reference::Zero(call.x.rows(), call.x.cols());
    if (filter.has_bias) y.rowwise() += call.parameters[1].row(0);
    for (int row = 0; row < shape.rows(); ++row) {
      for (int tap = 0; tap < filter.taps; ++tap) {
        const int ahead = (tap + 1 - filter.taps + filter.taps_ahead) * filter.dilation;
        const int time = row / shape.bands % shape.frames + ahead;
        if (time < 0 || time >= shape.frames) continue;
        y.row(row) += call.parameters[0].row(tap) * call.x.row(row + ahead * shape.bands);
      }
    }
    return y;
  };
  return {name, [filter](Value x) { return convolve("conv", x, filter); }, exact};
}

OperationCase scan_case(const std::string& name, Direction direction) {
  const auto define = [direction](Value x) {
    const auto [value, gate] = split<2>(silu(x));
    return scan(value, gate, direction);
  };
  const auto exact = [direction](const ExactCall& call) {
    const ClipShape shape = call.shape;
    const Reference values = exact_silu(call.x).leftCols(call.x.cols() / 2);
    const Reference gates = exact_sigmoid(exact_silu(call.x).rightCols(values.cols()));
    Reference y = values;
    for (int clip = 0; clip < shape.clips; ++clip) {
      Reference state = Reference::Zero(shape.bands, y.cols());
      for (int step = 0; step < shape.frames; ++step) {
        const int row = shape.row(clip, direction == Direction::forward ? step : shape.frames - 1 - step);
        y.middleRows(row, shape.bands) = state +=
            gates.middleRows(row, shape.bands) * (values.middleRows(row, shape.bands) - state);
      }
    }
    return y;
  };
  return {name, define, exact};
}

std::vector<OperationCase> single_operations() {
  return {
      {"relu", relu, [](const ExactCall& call) -> Reference { return call.x.max(0); }},
      {"sigmoid", sigmoid, [](const ExactCall& call) { return exact_sigmoid(call.x); }},
      {"silu", silu, [](const ExactCall& call) { return exact_silu(call.x); }},
      {"add", [](Value x) { return x + silu(x); },
       [](const ExactCall& call) -> Reference { return call.x + exact_silu(call.x); }},
      {"gate", [](Value x) { return silu(sigmoid(x)) * x; },
       [](const ExactCall& call) -> Reference { return call.x * exact_silu(exact_sigmoid(call.x)); }},
      {"multiply", [](Value x) { return x * sigmoid(x); }, [](const ExactCall& call) { return exact_silu(call.x); }},
      {"dropout", [](Value x) { return dropout(x, 0.3F); },
       [](const ExactCall& call) { return exact_dropout(call.x, 0.3F, call.dropout); }},
      {"linear", [](Value x) { return linear("a", x, 21); },
       [](const ExactCall& call) { return exact_linear(call.x, call); }},
      {"norm", [](Value x) { return rms_norm("norm", x); }, exact_norm},
      {"band bias", [](Value x) { return band_bias("band", x); },
       [](const ExactCall& call) -> Reference {
         return call.x + call.parameters[0].replicate(call.shape.all_frames(), 1);
       }},
      {"mix of bands", [](Value x) { return mix_bands("mix", x, 1); },
       [](const ExactCall& call) {
         Reference y = call.x;
         for (int row = 0; row < y.rows(); row += call.shape.bands) {
           y.middleRows(row, call.shape.bands) =
               1 + product(call.parameters[0], call.x.middleRows(row, call.shape.bands));
         }
         return y;
       }},
      convolution_case("convolution", {}),
      convolution_case("dilated convolution", {.taps = 4, .dilation = 2, .has_bias = true}),
      convolution_case("centred convolution", {.taps_ahead = 1}),
      scan_case("scan", Direction::forward),
      scan_case("backward scan", Direction::backward),
  };
}

/// The ways in which the passes merge operations and route gradients.
std::vector<OperationCase> combinations() {
  return {
      {"a value times itself, plus itself", [](Value x) { return x * x + x; },
       [](const ExactCall& call) -> Reference { return call.x.square() + call.x; }},
      {"a sum of a value with itself", [](Value x) { return x + x; },
       [](const ExactCall& call) -> Reference { return 2 * call.x; }},
      {"two products with an activation and dropout between",
       [](Value x) { return linear("b", dropout(sigmoid(linear("a", x, 24)), 0.2F), 9); },
       [](const ExactCall& call) {
         return exact_linear(exact_dropout(exact_sigmoid(exact_linear(call.x, call)), 0.2F, call.dropout), call, 2);
       }},
      {"a residual around an activated product", [](Value x) { return x + sigmoid(linear("a", x, x.cols)); },
       [](const ExactCall& call) -> Reference { return call.x + exact_sigmoid(exact_linear(call.x, call)); }},
      {"parts that go into a product and a sum",
       [](Value x) {
         const auto [first, second] = split<2>(linear("a", x, 48));
         return first + linear("b", second, 24);
       },
       [](const ExactCall& call) -> Reference {
         const Reference both = exact_linear(call.x, call);
         return both.leftCols(24) + exact_linear(both.rightCols(24), call, 2);
       }},
  };
}

}  // namespace

const std::vector<OperationCase>& operation_cases() {
  static const std::vector<OperationCase> cases = [] {
    std::vector<OperationCase> all = single_operations();
    std::ranges::move(combinations(), std::back_inserter(all));
    return all;
  }();
  return cases;
}

}  // namespace quell
