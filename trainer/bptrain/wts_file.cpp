#include "trainer/bptrain/wts_file.h"

#include <algorithm>
#include <array>

#include "io/archives/byte_reader.h"

namespace quell {
namespace {

constexpr std::endian kOrder = std::endian::little;
// MATLAB's codes for a full, little-endian matrix. Its own `save -v4` writes doubles.
constexpr int32_t kDoubles = 0;
constexpr int32_t kFloats = 10;

std::string weights_name(int layer) { return fmt::format("weights{}{}", layer + 1, layer + 2); }

std::string bias_name(int layer) { return fmt::format("bias{}", layer + 2); }

Matrix transposed(const Matrix& matrix) {
  constexpr int kStrip = 16;  // Rows at a time, so that whole cache lines are written.
  const auto rows = static_cast<int>(matrix.rows());
  Matrix result(matrix.cols(), rows);
  for (int first = 0; first < rows; first += kStrip) {
    for (int col = 0; col < matrix.cols(); ++col) {
      for (int row = first; row < std::min(first + kStrip, rows); ++row) result(col, row) = matrix(row, col);
    }
  }
  return result;
}

/// The file stores a matrix column by column, so each of its columns is a row of the result.
Matrix read_columns(ByteReader& input, const std::string& name) {
  input.set_place(name);
  std::array<int32_t, 5> header{};
  for (int32_t& word : header) word = input.number<int32_t>(kOrder);
  const auto [type, rows, cols, is_complex, name_bytes] = header;
  if ((type != kFloats && type != kDoubles) || is_complex != 0 || rows < 1 || cols < 1 || name_bytes < 1) {
    input.fail("not a real matrix of a little-endian MATLAB level 4 file");
  }
  input.seek(input.position() + name_bytes);
  Matrix columns = type == kFloats ? input.matrix<float>(cols, rows, kOrder) : input.matrix<double>(cols, rows, kOrder);
  const auto values = columns.values();
  const auto fault = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); }) - values.begin();
  if (fault < std::ssize(values)) input.fail("row {}, column {} is not finite", fault % rows, fault / rows);
  return columns;
}

void append_columns(std::string& bytes, const std::string& name, const Matrix& columns) {
  const std::array<int32_t, 5> header{kFloats, columns.cols(), static_cast<int32_t>(columns.rows()), 0,
                                      static_cast<int32_t>(name.size() + 1)};
  append_numbers<int32_t>(bytes, header, kOrder);
  bytes += name + '\0';
  append_numbers(bytes, columns.values(), kOrder);
}

void scale_layers(DenseWeights& network, float first, float others) {
  const DenseShape shape{network.sizes};
  for (int layer = 0; layer < shape.layers(); ++layer) {
    Weights::Array array = network.weights.get(DenseShape::weight_name(layer), shape.weight_shape(layer));
    for (float& value : array.values) value *= layer == 0 ? first : others;
    network.weights.set(DenseShape::weight_name(layer), std::move(array));
  }
}

}  // namespace

void DenseWeights::add_layer(const Matrix& by_input, const Matrix& bias) {
  if (sizes.empty()) sizes.push_back(static_cast<int>(by_input.rows()));
  weights.set_matrix(DenseShape::weight_name(layers()), transposed(by_input));
  weights.set_vector(DenseShape::bias_name(layers()), bias.values());
  sizes.push_back(by_input.cols());
}

void DenseWeights::remove_dropout(const DropoutRates& rates) { scale_layers(*this, 1 - rates.input, 1 - rates.hidden); }

void DenseWeights::expect_dropout(const DropoutRates& rates) {
  scale_layers(*this, 1 / (1 - rates.input), 1 / (1 - rates.hidden));
}

DenseWeights read_wts(const std::filesystem::path& path) { return parse_wts(ByteReader(path)); }

DenseWeights parse_wts(ByteReader input) {
  if (input.size() > kMaxModelMib * kMib)
    throw FileError(input.path(), "is larger than the limit of {} MiB", kMaxModelMib);
  DenseWeights network;
  for (int layer = 0; layer == 0 || input.remaining() > 0; ++layer) {
    const Matrix by_input = read_columns(input, weights_name(layer));
    if (layer > 0 && by_input.rows() != network.sizes.back()) {
      input.fail("it takes {} inputs, but the layer below gives {}", by_input.rows(), network.sizes.back());
    }
    const Matrix bias = read_columns(input, bias_name(layer));
    if (std::ssize(bias.values()) != by_input.cols()) {
      input.fail("it has {} values, but the layer has {} outputs", bias.values().size(), by_input.cols());
    }
    network.add_layer(by_input, bias);
  }
  return network;
}

std::string encode_wts(const DenseWeights& network) {
  const DenseShape shape{network.sizes};
  std::string bytes;
  for (int layer = 0; layer < shape.layers(); ++layer) {
    append_columns(bytes, weights_name(layer),
                   transposed(network.weights.matrix(DenseShape::weight_name(layer), shape.weight_shape(layer))));
    append_columns(bytes, bias_name(layer),
                   transposed(network.weights.matrix(DenseShape::bias_name(layer), shape.bias_shape(layer))));
  }
  return bytes;
}

}  // namespace quell
