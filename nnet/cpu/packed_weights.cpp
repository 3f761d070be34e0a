#include "nnet/cpu/packed_weights.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace quell::cpu {

namespace {

/// The largest sum of weights of one sign that meet in 16 bits.
float largest_sum(std::span<const float> weights) {
  const size_t quads = weights.size() / 4;
  float largest = 0;
  for (const size_t half : {size_t{0}, 2 * quads}) {
    for (size_t quad = half; quad < half + quads; quad += 2) {
      float positive = 0, negative = 0;
      for (const size_t input : {quad, quad + 1, quad + quads, quad + quads + 1}) {
        positive += std::max(weights[input], 0.0F);
        negative += std::max(-weights[input], 0.0F);
      }
      largest = std::max({largest, positive, negative});
    }
  }
  return largest;
}

float scale_of(std::span<const float> weights) {
  constexpr float kLargestSum = 126;  // Rounding four weights adds up to 2.
  return std::max(largest_sum(weights) / kLargestSum, 1e-20F);
}

Int8Weights quantise(const TensorView& weights) {
  const int panels = weights.rows / kPanelWidth;
  const int quads = weights.cols / 4;
  Int8Weights result{std::vector<PanelRow<Quad>>(panels * quads), std::vector<PanelRow<float>>(panels),
                     std::vector<PanelRow<int32_t>>(panels)};
  for (int output = 0; output < weights.rows; ++output) {
    const std::span row(weights.floats(output), weights.cols);
    const int panel = output / kPanelWidth, lane = output % kPanelWidth;
    const float scale = result.scales[panel].values[lane] = scale_of(row);
    for (int input = 0; input < weights.cols; ++input) {
      const auto rounded = static_cast<int8_t>(std::lrint(row[input] / scale));
      result.quads[panel * quads + input % quads].values[lane].bytes[input / quads] = rounded;
      result.offsets[panel].values[lane] -= 128 * rounded;
    }
  }
  return result;
}

}  // namespace

void Int8Weights::round(std::span<float> weights) {
  const float scale = scale_of(weights);
  for (float& weight : weights) {
    const float given = weight;
    weight = static_cast<float>(Eigen::half(std::rint(given / scale) * scale));
    if (scale_of(weights) != scale || std::rint(weight / scale) != std::rint(given / scale)) weight = given;
  }
}

PackedWeights::PackedWeights(const TensorView& weights, Packing packing) {
  if (packing == Packing::int8 && Int8Weights::takes(weights.cols)) {
    int8 = quantise(weights);
    return;
  }
  floats.resize(weights.rows / kPanelWidth * weights.cols);
  for (int output = 0; output < weights.rows; ++output) {
    for (int input = 0; input < weights.cols; ++input) {
      floats[output / kPanelWidth * weights.cols + input].values[output % kPanelWidth] = weights.floats(output)[input];
    }
  }
}

}  // namespace quell::cpu
