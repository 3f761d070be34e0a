#include <cudaTypedefs.h>
#include <dlfcn.h>

#include "gpu/fused/hopper/fused_products.h"
#include "gpu/fused/hopper/persistent_kernel.cuh"
#include "gpu/fused/hopper/tile_kernel.cuh"
#include "gpu/kernels/epilogues.cuh"

namespace quell::gpu::hopper {
namespace {

/// Tells the copy engine how to cut a tensor into boxes.
CUtensorMap map_of(const TensorView& tensor) {
  // Asked for by name, so that the module does not link against the driver. The runtime's calls for that differ
  // between CUDA 12.4 and 13.
  static void* const function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuTensorMapEncodeTiled");
  if (function == nullptr) check(cudaErrorSymbolNotFound, "cuTensorMapEncodeTiled");
  const auto encode = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(tensor.cols), static_cast<cuuint64_t>(tensor.rows)};
  const cuuint64_t row_bytes = tensor.stride * sizeof(Bf16);
  const cuuint32_t box[] = {Box::kSide, Box::kSide};
  const cuuint32_t every_value[] = {1, 1};
  CUtensorMap map{};
  const CUresult status = encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, tensor.data, sizes, &row_bytes, box,
                                 every_value, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                 CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  // The runtime gives its errors the driver's numbers.
  check(static_cast<cudaError_t>(status), "cuTensorMapEncodeTiled");
  return map;
}

template <Transposed Kind>
class Product {
 public:
  Product(const Queue& queue, const TensorView& a, const TensorView& b, const TensorView& c)
      : queue_(queue), a_(a), b_(b), shape_{c.rows, c.cols, divide_up(product_depth(Kind, a, b, c), Box::kSide)} {}

  bool is_possible() const { return queue_.card.is_hopper() && a_.precision == Precision::bf16; }
  int steps() const { return shape_.steps; }
  /// Whether enough multiprocessors would get a tile for the persistent kernel to pay.
  bool is_large() const { return 5 * tiles(tile::kCols) >= 2 * queue_.card.multiprocessors; }

  template <class Epilogue>
  void run_in_tiles(const Epilogue& epilogue) const {
    // Clusters of eight were slower: they must wait for eight free places near each other.
    constexpr int kSplits = 4;
    if (kSplits * tiles(tile::kCols) <= queue_.card.multiprocessors && shape_.steps >= 2 * kSplits) {
      run_in_tiles<kSplits>(epilogue);
    } else {
      run_in_tiles<1>(epilogue);
    }
  }

  template <class Epilogue>
  void run_persistent(const Epilogue& epilogue, const TensorView& strip_sums = {}) const {
    // A wide tile reads less for each product, which is worth work that divides up to 15% less evenly.
    if (2 * rounds(256) <= rounds(128) * 115 / 100) {
      run_persistent<256>(epilogue, strip_sums);
    } else {
      run_persistent<128>(epilogue, strip_sums);
    }
  }

 private:
  int tiles(int cols) const { return divide_up(shape_.rows, kTileRows) * divide_up(shape_.cols, cols); }
  int tile_pairs(int cols) const { return divide_up(shape_.rows, 2 * kTileRows) * divide_up(shape_.cols, cols); }
  int rounds(int cols) const { return divide_up(tile_pairs(cols), queue_.card.multiprocessors / 2); }

  template <int Splits, class Epilogue>
  void run_in_tiles(const Epilogue& epilogue) const {
    launch(queue_, tile::kernel<Kind, Splits, Epilogue>,
           {dim3(tiles(tile::kCols) * Splits), tile::kThreads, tile::kSharedBytes, Splits}, map_of(a_), map_of(b_),
           shape_, epilogue);
  }

  template <int Cols, class Epilogue>
  void run_persistent(const Epilogue& epilogue, const TensorView& strip_sums) const {
    // No more blocks than finish in the same number of rounds: side streams can use the other multiprocessors.
    const dim3 blocks(2 * divide_up(tile_pairs(Cols), rounds(Cols)));
    launch(queue_, persistent::kernel<Kind, Cols, Epilogue>,
           {blocks, persistent::kThreads, sizeof(persistent::Storage<Kind, Cols>), 2}, map_of(a_), map_of(b_), shape_,
           epilogue, strip_sums);
  }

  Queue queue_;
  TensorView a_, b_;
  ProductShape shape_;
};

}  // namespace

bool try_dense(const Queue& queue, TensorView input, const DenseLayer& layer, const Dropout& dropout,
               TensorView output) {
  const Product<Transposed::nt> product(queue, input, layer.weights, output);
  // The persistent kernel rounds its sums to bf16.
  if (!product.is_possible() || !product.is_large() || output.precision != Precision::bf16) return false;
  require_shape(layer.bias, 1, output.cols, "a bias");
  product.run_persistent(ActivateEpilogue{output, layer.bias, layer.activation, dropout});
  return true;
}

bool try_residual(const Queue& queue, TensorView input, const DenseLayer& layer, TensorView residual,
                  TensorView output) {
  const Product<Transposed::nt> product(queue, input, layer.weights, output);
  if (!product.is_possible() || !product.is_large()) return false;
  product.run_persistent(ResidualEpilogue{output, layer.bias, residual});
  return true;
}

std::optional<TensorView> try_dense_backward(const Queue& queue, TensorView error, TensorView weights,
                                             const SavedOutput& below, TensorView error_below, TensorView strip_sums) {
  const Product<Transposed::nn> product(queue, error, weights, error_below);
  if (!product.is_possible()) return std::nullopt;
  require_shape(below.values, error_below.rows, error_below.cols, "a saved output");
  require_shape(strip_sums, divide_up(error_below.rows, persistent::kStripRows), error_below.cols, "a tensor of sums");
  const BackwardEpilogue<Bf16> epilogue{error_below, below};
  if (!product.is_large()) {
    product.run_in_tiles(epilogue);
    return error_below;
  }
  product.run_persistent(epilogue, strip_sums);
  return strip_sums;
}

bool try_update_by_product(const Queue& queue, const UpdateTarget& target, TensorView error, TensorView input,
                           const UpdateRule& rule) {
  const Product<Transposed::tn> product(queue, error, input, target.weights);
  // In a long product, cuBLAS's wider tiles gain more than the gradient's trip to memory costs.
  constexpr int kMostSteps = 48;
  if (!product.is_possible() || product.steps() > kMostSteps) return false;
  with_update_epilogue(target, rule, [&](const auto& epilogue) { product.run_in_tiles(epilogue); });
  return true;
}

}  // namespace quell::gpu::hopper
