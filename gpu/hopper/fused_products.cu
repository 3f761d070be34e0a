#include <cudaTypedefs.h>

#include <string>

#include "gpu/hopper/fused_products.h"
#include "gpu/hopper/product_kernel.cuh"
#include "gpu/kernels/epilogues.cuh"

namespace quell::gpu::hopper {
namespace {

/// Tells the copy engine how to cut a tensor into boxes.
CUtensorMap map_of(const TensorView& tensor) {
  // Asked for by name, so that the module does not link against the driver.
  void* function = nullptr;
  QUELL_CHECKED(cudaGetDriverEntryPointByVersion, "cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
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

ProductPlan plan_for(const Card& card, Transposed kind, int rows, int cols, int depth) {
  const std::string k = kind == Transposed::nt ? "F" : kind == Transposed::nn ? "B" : "U";
  const int tiles = divide_up(rows, kTile) * divide_up(cols, kTile);
  const int steps = divide_up(depth, Box::kSide);
  const int room = card.multiprocessors * tune(("T_ROOM_" + k).c_str(), 1);
  int splits = 1;
  while (splits < tune("T_MAXSPLIT", 8) && 2 * splits * tiles <= room && 2 * splits * 2 <= steps) splits *= 2;
  int stages = tiles * splits <= card.multiprocessors && steps / splits > 8
                   ? tune(("T_STAGES_" + k).c_str(), kind == Transposed::nt ? 6 : 3)
                   : 3;
  const int paired = splits == 1 && divide_up(cols, kTile) % 2 == 0 && tune(("T_PAIR_" + k).c_str(), 0);
  return {rows, cols, depth, stages, splits, paired, tune(("T_PRE_" + k).c_str(), 0)};
}

template <Transposed Kind, class Epilogue>
void multiply(const Queue& queue, const TensorView& a, const TensorView& b, const TensorView& c,
              const Epilogue& epilogue) {
  const ProductPlan plan = plan_for(queue.card, Kind, c.rows, c.cols, product_depth(Kind, a, b, c));
  const auto kernel = product_kernel<Kind, Epilogue>;
  QUELL_CHECKED(cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostStages * sizeof(Stage));
  const unsigned blocks = divide_up(plan.rows, kTile) * divide_up(plan.cols, kTile) * plan.splits;
  launch(queue, kernel,
         {blocks, kBlockThreads, plan.stages * sizeof(Stage), static_cast<unsigned>(plan.paired ? 2 : plan.splits)},
         map_of(a), map_of(b), plan, epilogue);
}

}  // namespace

void dense(const Queue& queue, TensorView input, const DenseLayer& layer, const Dropout& dropout, TensorView output) {
  require_shape(layer.bias, 1, output.cols, "a bias");
  multiply<Transposed::nt>(queue, input, layer.weights, output,
                           ActivateEpilogue{output, layer.bias, layer.activation, dropout});
}

void dense_backward(const Queue& queue, TensorView error, TensorView weights, const SavedOutput& below,
                    TensorView error_below) {
  require_shape(below.values, error_below.rows, error_below.cols, "a saved output");
  multiply<Transposed::nn>(queue, error, weights, error_below, BackwardEpilogue<Bf16>{error_below, below});
}

void update_by_product(const Queue& queue, const UpdateTarget& target, TensorView error, TensorView input,
                       const UpdateRule& rule) {
  with_update_epilogue(target, rule, [&](const auto& epilogue) {
    multiply<Transposed::tn>(queue, error, input, target.weights, epilogue);
  });
}

}  // namespace quell::gpu::hopper
