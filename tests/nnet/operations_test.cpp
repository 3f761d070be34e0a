// Takes every operation through every check. A new one joins by a case in operation_cases.cpp.
#include <gmock/gmock.h>

#include <cstring>
#include <set>

#include "base/read_file.h"
#include "enhance/onnx/model_writer.h"
#include "io/output_file.h"
#include "nnet/buffer.h"
#include "nnet/graph/onnx_nodes.h"
#include "tests/nnet/operation_cases.h"
#include "tests/support/device_test.h"
#include "tests/support/errors.h"
#include "tests/support/graph_runs.h"
#include "tests/support/random_model.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "trainer/graph_in_training.h"

namespace quell {

namespace {

struct Size {
  ClipShape shape;
  int cols;
};

// Smaller than any tile, and larger than each in every direction.
constexpr Size kSmall{{2, 9, 5}, 16};
constexpr Size kLarge{{2, 19, 35}, 80};

Graph graph_of(const std::function<Value(Value)>& define, Size size = kSmall) {
  Graph graph(size.cols, size.shape.bands);
  graph.add_layer("case", "case", define);
  return graph;
}

/// The values as the device has them, after any rounding.
ExactCall exact_call(Backend& backend, ClipShape shape, TensorView input, std::span<const TensorView> parameters) {
  ExactCall call{shape, reference_of(backend, input)};
  for (const TensorView& parameter : parameters) call.parameters.push_back(reference_of(backend, parameter));
  return call;
}

TEST(OperationCases, CoverEveryOperation) {
  std::set<size_t> covered;
  for (const OperationCase& each : operation_cases()) {
    const Graph graph = graph_of(each.define);
    for (const Node& node : graph.layers()[0].nodes()) covered.insert(node.operation.index());
  }
  EXPECT_EQ(covered.size(), std::variant_size_v<AnyOperation>);
}

class Operations : public DeviceTest {
 protected:
  /// Against central differences in float64, along the gradient itself and along random directions.
  void expect_gradient(TensorView found, Reference& values, const std::function<double()>& loss) const {
    constexpr double kStride = 1e-7;
    const Reference gradient = reference_of(backend(), found);
    ASSERT_TRUE(matches(backend(), found, gradient, 0)) << "it has a NaN, or padding that is not zero";
    const Reference start = values;
    const double size = gradient.matrix().norm();
    ASSERT_GT(size, 0);
    for (int trial = 0; trial < 3; ++trial) {
      const Reference direction =
          trial == 0 ? Reference(gradient / size) : reference_of(random_matrix(found.rows, found.cols, trial));
      values = start + kStride * direction;
      const double above = loss();
      values = start - kStride * direction;
      EXPECT_NEAR((gradient * direction).sum(), (above - loss()) / (2 * kStride), 4 * tolerance() * size) << trial;
    }
    values = start;
  }

  void check_both_ways(const OperationCase& each, Size size, int64_t kept_bytes) const {
    const ClipShape shape = size.shape;
    const Graph graph = graph_of(each.define, size);
    GraphInTraining network(backend(), graph, random_weights(graph), shape.clips, shape.frames,
                            {.precision = precision(), .kept_bytes = kept_bytes});
    const Tensor input = random_tensor(backend(), shape.rows(), size.cols, precision(), 7);
    const int64_t step = 5;
    const Buffer<int64_t> counter(backend(), {&step, 1});
    network.forward(input, {3, counter.data(), 11});
    ExactCall call = exact_call(backend(), shape, input, network.parameters().operands());
    call.dropout = {3, &step, 11};
    EXPECT_TRUE(matches(backend(), network.output(), each.exact(call), 2 * tolerance()));

    upload(backend(), random_matrix(shape.rows(), graph.output_cols(), 8), network.output_gradient());
    const Reference by_output = reference_of(backend(), network.output_gradient());
    const Tensor by_input = poisoned_tensor(backend(), shape.rows(), size.cols, precision());
    GradientKeeper keeper(backend());
    network.backward(keeper, by_input);
    backend().join();
    const auto loss = [&] { return (each.exact(call) * by_output).sum(); };
    expect_gradient(by_input, call.x, loss);
    for (size_t index = 0; const Parameter& parameter : network.parameters()) {
      SCOPED_TRACE(parameter.name());
      expect_gradient(parameter.gradient(), call.parameters[index++], loss);
    }
  }
};
QUELL_TEST_EVERYWHERE(Operations);

TEST_P(Operations, HaveTheValuesAndGradientsOfFloat64) {
  for (const OperationCase& each : operation_cases()) {
    SCOPED_TRACE(each.name);
    check_both_ways(each, kSmall, 0);
    check_both_ways(each, kLarge, INT64_MAX);
  }
}

TEST_P(Operations, GiveInAStreamWhatTheyGiveInOneCall) {
  constexpr ClipShape kShape = kLarge.shape;
  for (const OperationCase& each : operation_cases()) {
    SCOPED_TRACE(each.name);
    const Graph graph = graph_of(each.define, kLarge);
    const Network network(backend(), graph, random_weights(graph), precision());
    const Tensor input = random_tensor(backend(), kShape.rows(), kLarge.cols, precision(), 7);
    const Reference expected = each.exact(exact_call(backend(), kShape, input, network.parameters()));
    ForwardPass pass(backend(), network, kShape.clips, kShape.frames, {.precision = precision()});
    const bool is_causal = graph.first_to_look_ahead() == nullptr;
    for (const std::vector<int>& blocks : {is_causal ? std::vector{1, 2, 8, 1, 7} : std::vector{19}, std::vector{19}}) {
      const Reference found = run_in_blocks(backend(), pass, download(backend(), input), graph.output_cols(), blocks);
      EXPECT_LT((found - expected).abs().maxCoeff<Eigen::PropagateNaN>(), 2 * tolerance() * expected.abs().maxCoeff());
      for (int clip = 0; is_causal && clip < kShape.clips; ++clip) pass.forget(clip);
    }
  }
}

TEST(OperationsInOnnxRuntime, GiveTheValuesOfFloat64OrRefuseToLookAhead) {
  const char* python = std::getenv("QUELL_ONNX_PYTHON");
  const char* source = std::getenv("QUELL_SOURCE");
  if (python == nullptr || source == nullptr)
    GTEST_SKIP() << "needs QUELL_SOURCE and QUELL_ONNX_PYTHON, which tests/run.sh sets";
  constexpr ClipShape kShape{1, 20, kSmall.shape.bands};
  const ScratchFolder folder;
  const Matrix input = random_matrix(kShape.rows(), kSmall.cols, 7);
  write_file(folder / "in", {reinterpret_cast<const char*>(input.values().data()), input.values().size_bytes()});
  for (const OperationCase& each : operation_cases()) {
    SCOPED_TRACE(each.name);
    const Graph graph = graph_of(each.define);
    const Weights weights = random_weights(graph);
    onnx::ModelWriter writer(weights);
    const onnx::Value frame = writer.input("x", {kShape.bands, kSmall.cols});
    writer.output("y", {kShape.bands, graph.output_cols()});
    if (graph.first_to_look_ahead() != nullptr) {
      EXPECT_THROW(add_graph(writer, graph, frame), UsageError);
      continue;
    }
    writer.give("y", add_graph(writer, graph, frame));
    write_file(folder / "graph.onnx", writer.encode());
    const RunResult result = run_process({python, std::filesystem::path(source) / "tests/nnet/run_onnx.py",
                                          folder / "graph.onnx", folder / "in", folder / "out"});
    ASSERT_EQ(result.status, 0) << result;

    Matrix found(kShape.rows(), graph.output_cols());
    const std::string bytes = read_file(folder / "out");
    ASSERT_EQ(bytes.size(), found.values().size_bytes());
    std::memcpy(found.values().data(), bytes.data(), bytes.size());
    ExactCall call{kShape, reference_of(input)};
    for (const ParameterSpec& spec : graph.parameters())
      call.parameters.push_back(reference_of(weights.matrix(spec.name, spec.shape)));
    EXPECT_LT(relative_error(reference_of(found), each.exact(call)), 1e-5);
  }
}

TEST(Layers, ThatAreImpossibleAreRefusedByName) {
  const auto refused = [](const std::function<Value(Value)>& define, const char* reason) {
    EXPECT_THAT([&] { graph_of(define); }, testing::ThrowsMessage<UsageError>(testing::AllOf(
                                               testing::HasSubstr("layer case"), testing::HasSubstr(reason))));
  };
  refused([](Value x) { return x + linear("a", x, 24); }, "joins 16 channels with 24");
  refused([](Value x) { return silu(split<2>(linear("a", x, 24))[0]); }, "24 channels cannot be split");
  refused([](Value x) { return silu(split<2>(linear("a", x, 32))[0]); }, "never uses");
  refused([](Value x) { return linear("a", linear("a", x, 8), 8); }, "two parameters named case.a.weight");
  refused([](Value x) { return convolve("conv", x, {.taps = 1}); }, "conv cannot have 1 taps");
  refused([](Value x) { return x; }, "its last operation");
}

TEST(Weights, ThatAreNoMatrixAreRefusedByName) {
  Weights weights;
  weights.set("cube", {{2, 3, 4}, std::vector<float>(24)});
  EXPECT_THAT([&] { weights.matrix("cube", {2, 3, 4}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("cube has 3 dimensions")));
}

}  // namespace

}  // namespace quell
