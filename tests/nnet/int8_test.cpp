#include <gtest/gtest.h>

#include "nnet/cpu/cpu_backend.h"
#include "nnet/cpu/packed_weights.h"
#include "nnet/cpu/products.h"
#include "nnet/file/model_file.h"
#include "nnet/file/safetensors.h"
#include "nnet/graph/network.h"
#include "tests/support/random_model.h"
#include "tests/support/reference.h"
#include "tests/support/signals.h"
#include "tests/support/vector_widths.h"

namespace quell {
namespace {

/// What the stored bytes stand for.
Reference rounded_weights(const TensorView& weights) {
  const cpu::Int8Weights& packed = weights.packed->int8;
  const int quads = weights.cols / 4;
  Reference values(weights.rows, weights.cols);
  for (int output = 0; output < weights.rows; ++output) {
    const int panel = output / cpu::kPanelWidth, lane = output % cpu::kPanelWidth;
    for (int input = 0; input < weights.cols; ++input) {
      const int8_t byte = packed.quads[panel * quads + input % quads].values[lane].bytes[input / quads];
      values(output, input) = byte * double{packed.scales[panel].values[lane]};
    }
  }
  return values;
}

/// Each row is whole numbers up to 127, times a scale of its own, so quantising it loses nothing.
Matrix exact_inputs(int rows, int cols) {
  Matrix inputs = random_matrix(rows, cols, 1);
  for (int row = 0; row < rows; ++row) {
    const float scale = std::ldexp(1.0F, -7 - row % 9);
    for (float& value : inputs.row(row)) value = std::round(std::clamp(127 * value, -127.0F, 127.0F)) * scale;
    inputs(row, row % cols) = (row % 2 == 0 ? 127 : -127) * scale;
    // The largest sums, and none.
    if (row >= 1 && row <= 3) std::ranges::fill(inputs.row(row), static_cast<float>(row - 2) * 127 * scale);
  }
  return inputs;
}

TEST(Int8Products, AreExactOnEveryInstructionSetAndNeverSaturate) {
  CpuBackend backend(1);
  for (const auto& [rows, inputs, outputs] :
       {std::array{1, 16, 16}, {32, 32, 96}, {37, 48, 112}, {7, 64, 192}, {70, 80, 32}, {33, 512, 48}}) {
    SCOPED_TRACE(fmt::format("{} by {} by {}", rows, inputs, outputs));
    Matrix values = random_matrix(outputs, inputs, 2, 0.1);
    for (int output = 0; output < 3; ++output) std::ranges::fill(values.row(output), 0.01F * (output - 1.0F));
    std::ranges::fill(values.row(3).subspan(1), 0.0F);
    Tensor weights(backend, values);
    weights.pack(backend, Packing::int8);
    ASSERT_TRUE(weights.view().packed->is_int8());
    const Reference rounded = rounded_weights(weights);
    const Reference given = reference_of(values);
    // At worst, four of the largest weights share 126 steps.
    EXPECT_TRUE(((rounded - given).abs().rowwise().maxCoeff() <= given.abs().rowwise().maxCoeff() / 62).all());

    const Tensor input(backend, exact_inputs(rows, inputs));
    const Tensor bias = random_tensor(backend, 1, outputs, Precision::fp32, 3);
    const Tensor residual = random_tensor(backend, rows, outputs, Precision::fp32, 4);
    const Reference sums =
        product(reference_of(backend, input), rounded.transpose()).rowwise() + reference_of(backend, bias).row(0);
    at_each_vector_width([&] {
      const Tensor output = poisoned_tensor(backend, sums.rows(), sums.cols(), Precision::fp32);
      cpu::multiply({input, weights, bias, output});
      EXPECT_TRUE(matches(backend, output, sums, 2e-6));
      cpu::multiply({input, weights, bias, output, residual});
      EXPECT_TRUE(matches(backend, output, sums + reference_of(backend, residual), 2e-6));
    });
  }
}

TEST(Int8Products, AreTheSameAfterAnExportAndCloserToItsFloats) {
  Model model = random_band_model({.width = 64, .depth = 2, .int8 = true});
  model.weights = rounded_to_float16(model.weights);
  const Weights exported = decode_model(encode_model_in_float16(decode_model(encode_model(model)))).model.weights;
  CpuBackend backend(1);
  const Network given(backend, model.config.graph(), model.weights, Precision::fp32, Packing::int8);
  const Network rounded(backend, model.config.graph(), exported, Precision::fp32, Packing::int8);
  int packed = 0;
  for (size_t i = 0; i < given.parameters().size(); ++i) {
    const TensorView before = given.parameters()[i], after = rounded.parameters()[i];
    const std::string name = given.graph().parameters()[i].name;
    SCOPED_TRACE(name);
    if (!name.ends_with(".in.weight") && !name.ends_with(".out.weight")) {
      EXPECT_TRUE((reference_of(backend, after) == reference_of(backend, before)).all());
      continue;
    }
    ++packed;
    const Reference used = rounded_weights(before);
    EXPECT_TRUE((rounded_weights(after) == used).all());
    EXPECT_LT(relative_error(reference_of(backend, after), used),
              relative_error(reference_of(backend, before), used) / 2);
  }
  EXPECT_EQ(packed, 8);
}

TEST(Int8Products, LeaveOtherShapesInFloats) {
  CpuBackend backend(1);
  for (const int inputs : {24, 528}) {
    Tensor weights(backend, random_matrix(16, inputs, 1));
    weights.pack(backend, Packing::int8);
    EXPECT_FALSE(weights.view().packed->is_int8()) << inputs;
  }
}

}  // namespace
}  // namespace quell
