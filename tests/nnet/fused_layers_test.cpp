// Checks each fused kernel against the operations that it replaces, and that it really is the one that runs.
#include <gmock/gmock.h>

#include "nnet/cpu/cpu_backend.h"
#include "nnet/layers/layers.h"
#include "tests/support/band_batch.h"
#include "tests/support/device_test.h"
#include "tests/support/graph_runs.h"
#include "tests/support/random_model.h"
#include "tests/support/signals.h"
#include "tests/support/vector_widths.h"
#include "trainer/band/band_learner.h"
#include "trainer/cpu/cpu_training_backend.h"
#include "trainer/devices.h"

namespace quell {

namespace {

struct LayerCase {
  std::string kind;
  BlockPlace place;
};

std::vector<LayerCase> fused_layers() {
  return {{"band-gate"}, {"recurrence"}, {"recurrence", {0, true}}, {"backward-recurrence", {0, true}}, {"taps", {0}},
          {"taps", {2}}, {"taps", {5}}};
}

/// Fused kernels are for the inside of a network, so an operation follows.
Graph graph_of(const LayerCase& layer, int width, int bands) {
  Graph graph(width, bands);
  graph.add_layer(layer.kind, "layer", [&](Value x) { return find_layer(layer.kind)(x, layer.place); });
  graph.add_layer("last", "last", [](Value x) { return x + x; });
  return graph;
}

std::string describe(const LayerCase& layer, int width, ClipShape shape) {
  return fmt::format("{} in block {}{}, width {}, {} clips of {} frames of {} bands", layer.kind, layer.place.block,
                     layer.place.may_look_ahead ? ", looking ahead" : "", width, shape.clips, shape.frames,
                     shape.bands);
}

TEST(FusedOnTheCpu, MatchTheOperationsAtEachVectorWidthOnAnyThreads) {
  for (const LayerCase& layer : fused_layers()) {
    for (const auto& [width, bands] : {std::pair{64, 32}, {48, 7}, {16, 37}}) {
      const ClipShape shape{2, 80, bands};
      SCOPED_TRACE(describe(layer, width, shape));
      const Graph graph = graph_of(layer, width, bands);
      const Matrix input = random_matrix(shape.rows(), width, 1);
      // Together they wrap every ring.
      const auto blocks = graph.first_to_look_ahead() == nullptr ? std::vector{3, 1, 67, 9} : std::vector{80};
      const auto run = [&](int threads, bool fuses) {
        CpuBackend backend(threads);
        const Network network(backend, graph, random_weights(graph));
        ForwardPass pass(backend, network, shape.clips, shape.frames, {.fuses = fuses});
        EXPECT_EQ(pass.stages()[0].fusion.kernel != nullptr, fuses) << pass.stages()[0].fusion.obstacle;
        return run_in_blocks(backend, pass, input, graph.output_cols(), blocks);
      };
      const Reference expected = run(1, false);
      at_each_vector_width([&] {
        const Reference fused = run(1, true);
        EXPECT_LT((fused - expected).abs().maxCoeff<Eigen::PropagateNaN>(), 2e-5);
        EXPECT_TRUE((run(17, true) == fused).all());
      });
    }
  }
}

TEST(FusedOnTheCpu, SayWhyTheyDeclineAWidth) {
  CpuBackend backend(1);
  const Graph graph = graph_of({"recurrence"}, 24, 32);
  const Network network(backend, graph, random_weights(graph));
  const ForwardPass pass(backend, network, 1, 1);
  EXPECT_EQ(pass.stages()[0].fusion.kernel, nullptr);
  EXPECT_THAT(pass.stages()[0].fusion.obstacle, testing::HasSubstr("multiple of 16"));
}

class FusedOnAGpu : public DeviceTest {
 protected:
  /// The output, then the gradients by the input and by each parameter.
  static std::vector<Reference> both_ways(TrainingBackend& backend, const Graph& graph, ClipShape shape,
                                          const PassOptions& options) {
    GraphInTraining network(backend, graph, random_weights(graph), shape.clips, shape.frames, options);
    const Fusion& fusion = network.pass().stages()[0].fusion;
    EXPECT_EQ(fusion.kernel != nullptr, options.fuses) << fusion.obstacle;
    const auto rounded = [&](uint64_t seed) {
      Matrix values = random_matrix(shape.rows(), graph.input_cols(), seed);
      for (float& value : values.values()) value = static_cast<float>(Eigen::bfloat16(value));
      return values;
    };
    const Tensor input(backend, rounded(1), options.precision);
    network.forward(input);
    upload(backend, rounded(2), network.output_gradient());
    const Tensor by_input = poisoned_tensor(backend, shape.rows(), graph.input_cols(), options.precision);
    GradientKeeper keeper(backend);
    network.backward(keeper, by_input);
    backend.join();
    std::vector<Reference> results{reference_of(backend, network.output()), reference_of(backend, by_input)};
    for (const Parameter& parameter : network.parameters())
      results.push_back(reference_of(backend, parameter.gradient()));
    return results;
  }

  static std::string name_of_result(const Graph& graph, size_t index) {
    return index == 0 ? "output" : index == 1 ? "input" : graph.parameters()[index - 2].name;
  }

  bool is_hopper() const { return device().description().ends_with("capability 9.0"); }

  /// A fused kernel may be hardly further from fp32 than the operations are in bf16.
  void check(const LayerCase& layer, int width, ClipShape shape) const {
    // That of `taps` also adds in bf16, where the operations add in fp32.
    const double slack = layer.kind == "taps" ? 1e-2 : 2e-3;
    SCOPED_TRACE(describe(layer, width, shape));
    const Graph graph = graph_of(layer, width, shape.bands);
    const auto exact = both_ways(backend(), graph, shape, {.fuses = false});
    const auto unfused = both_ways(backend(), graph, shape, {.precision = Precision::bf16, .fuses = false});
    const auto fused = both_ways(backend(), graph, shape, {.precision = Precision::bf16});
    const auto again = both_ways(backend(), graph, shape, {.precision = Precision::bf16});
    for (size_t i = 0; i < exact.size(); ++i) {
      const std::string name = name_of_result(graph, i);
      EXPECT_LT(relative_error(fused[i], exact[i]), 1.5 * relative_error(unfused[i], exact[i]) + slack) << name;
      EXPECT_TRUE((again[i] == fused[i]).all()) << name;
    }
  }
};
QUELL_TEST_ON(FusedOnAGpu, DeviceCase{"cuda", Precision::bf16});

TEST_P(FusedOnAGpu, MatchTheOperationsBothWaysAndRepeatToTheBit) {
  for (const LayerCase& layer : fused_layers()) {
    if (layer.kind == "taps") {
      for (const ClipShape shape : {ClipShape{1, 3, 32}, {3, 71, 32}, {9, 130, 32}}) {
        if (is_hopper()) check(layer, 64, shape);
      }
      continue;
    }
    for (const int width : {32, 64, 128}) {
      if (width == 128 && !is_hopper()) continue;  // Few other cards have the shared memory.
      // The last has more tracks than the card has room for at once.
      for (const ClipShape shape : {ClipShape{1, 3, 32}, {2, 16, 13}, {3, 71, 30}, {70, 17, 32}})
        check(layer, width, shape);
    }
  }
}

// Each block then takes several tasks even of a small batch, which makes this the test for racecheck.
TEST_P(FusedOnAGpu, MatchTheCpuOnOneMultiprocessor) {
  setenv("QUELL_MAX_MULTIPROCESSORS", "1", 1);
  const auto card = cuda_module().open(0);
  unsetenv("QUELL_MAX_MULTIPROCESSORS");
  const auto small = card->open_training_backend(1);
  CpuTrainingBackend cpu(1);
  for (const int width : {32, 64, 128}) {
    for (const LayerCase& layer : fused_layers()) {
      const bool is_taps = layer.kind == "taps";
      if ((is_taps && width != 64) || (!is_hopper() && (is_taps || width == 128))) continue;
      const ClipShape shape = is_taps ? ClipShape{1, 9, 32} : ClipShape{3, 18, 11};
      SCOPED_TRACE(describe(layer, width, shape));
      const Graph graph = graph_of(layer, width, shape.bands);
      const auto exact = both_ways(cpu, graph, shape, {.fuses = false});
      const auto fused = both_ways(*small, graph, shape, {.precision = Precision::bf16});
      // Rounding flips some of the ReLUs of `taps`.
      for (size_t i = 0; i < exact.size(); ++i)
        EXPECT_LT(relative_error(fused[i], exact[i]), is_taps ? 0.15 : 0.03) << name_of_result(graph, i);
    }
  }
}

TEST_P(FusedOnAGpu, FitTheSharedMemoryOfAConsumerCardOrSayWhyNot) {
  setenv("QUELL_MAX_SHARED_KIB", "99", 1);
  const auto card = cuda_module().open(0);
  unsetenv("QUELL_MAX_SHARED_KIB");
  const auto small = card->open_training_backend(1);
  for (const int width : {64, 128}) {
    const Model model = random_band_model({.block = layer_names(), .width = width, .depth = 1});
    BandLearner learner(*small, model.config, model.weights, {2, 9 * 768, {}, {.precision = Precision::bf16}});
    for (const ForwardPass::Stage& stage : learner.pass().stages()) {
      if (!stage.layer.kind().ends_with("recurrence") && stage.layer.kind() != "band-gate") continue;
      EXPECT_EQ(stage.fusion.kernel != nullptr, width == 64) << stage.fusion.obstacle;
      EXPECT_EQ(stage.fusion.obstacle.ends_with("shared memory"), width == 128);
    }
    fill_band_batch(*small, learner.batch(Learner::Mode::training), 48000);
    const Buffer<float> losses(*small, 2);
    learner.forward(Learner::Mode::training, losses.data());
    GradientKeeper keeper(*small);
    learner.backward(keeper);
    small->join();
    EXPECT_GT(reference_of(*small, learner.parameters()[0].gradient()).matrix().norm(), 0);
  }
}

}  // namespace

}  // namespace quell
