#include <gtest/gtest.h>
#include <malloc.h>

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <thread>

#include "base/flush_denormals.h"
#include "enhance/bindings/live_stream.h"
#include "enhance/built_in_model.h"
#include "enhance/enhancer.h"
#include "nnet/cpu/cpu_backend.h"
#include "nnet/graph/forward_pass.h"
#include "tests/support/allocations.h"
#include "tests/support/device_test.h"
#include "tests/support/random_model.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "tests/support/vector_widths.h"

namespace quell {
namespace {

std::vector<float> noisy_speech(int samples, int rate, uint64_t seed) {
  return sum_of(synthetic_speech(samples, rate, seed), white_noise(samples, 0.03, seed));
}

TEST(VectorFft, MatchesTheDefinitionAtEachSizeAndVectorWidth) {
  for (int size = 250; size <= 8400; size = RealFft::next_fast_size(size + 1)) {
    const std::vector<float> samples = white_noise(size, 1 / std::sqrt(size), size);
    std::vector<std::pair<int, std::complex<double>>> expected;
    for (const int bin : {0, 1, 17, size / 7, size / 4, size / 2 - 1, size / 2}) {
      auto& sum = expected.emplace_back(bin, 0).second;
      for (int i = 0; i < size; ++i)
        sum += double{samples[i]} * std::polar(1.0, -2 * std::numbers::pi * bin * i / size);
    }
    RealFft fft(size);
    at_each_vector_width([&] {
      std::vector<Complex> spectrum(size / 2 + 1);
      fft.forward(samples, spectrum);
      for (const auto& [bin, value] : expected) EXPECT_LT(std::abs(spectrum[bin] - Complex(value)), 2e-6) << size;
      spectrum.front().imag(1);
      spectrum.back().imag(1);
      for (Complex& bin : spectrum) bin /= static_cast<float>(size);
      std::vector<float> again(size);
      fft.inverse(spectrum, again);
      EXPECT_LT(max_difference(again, samples), 2e-7) << size;
    });
  }
}

TEST(BuiltInModel, RunsEveryLayerOfItsBlocksInAFusedKernel) {
  const Model model = built_in_model().model;
  CpuBackend backend(1);
  const Network network(backend, model.config.graph(), model.weights);
  const ForwardPass pass(backend, network, 1, 1);
  ASSERT_EQ(pass.stages().size(), 14);
  for (const ForwardPass::Stage& stage : pass.stages()) {
    if (stage.layer.name().starts_with("blocks.")) {
      EXPECT_NE(stage.fusion.kernel, nullptr) << stage.layer.name() << ": " << stage.fusion.obstacle;
    } else {
      EXPECT_TRUE(std::ranges::any_of(stage.parameters, &TensorView::packed)) << stage.layer.name();
    }
  }
}

std::vector<float> enhanced(const Model& model, std::span<const float> samples, int threads, size_t block) {
  CpuBackend backend(threads);
  const auto denoiser = make_denoiser(backend, model);
  Enhancer enhancer(*denoiser, backend, 48000, 1, threads);
  std::vector<float> output;
  for (size_t start = 0; start < samples.size(); start += block)
    enhancer.process(samples.subspan(start, std::min(block, samples.size() - start)), output);
  enhancer.finish(output);
  return output;
}

TEST(BuiltInModel, SoundsTheSameInEightBitsOnEveryInstructionSet) {
  const std::vector<float> samples = noisy_speech(40000, 48000, 1);
  Model exact = built_in_model().model;
  exact.config.band.int8 = false;
  const std::vector<float> expected = enhanced(exact, samples, 1, 999);
  at_each_vector_width([&] {
    const std::vector<float> output = enhanced(built_in_model().model, samples, 1, 999);
    EXPECT_GT(snr_db(expected, output), 40);
    EXPECT_NE(output, expected) << "it must run in eight bits";
  });
}

TEST(CausalBandModels, GiveTheSameBitsOnAnyThreadsInAnyBlocks) {
  std::vector<float> samples = noisy_speech(300000, 48000, 1);
  samples.insert(samples.begin() + 111111, 20000, 0);  // The stream starts anew after it.
  // The second is not fused.
  for (const int width : {16, 8}) {
    const Model model =
        random_band_model({.block = {"recurrence", "taps", "band-gate"}, .width = width, .depth = 2, .int8 = true});
    const std::vector<float> expected = enhanced(model, samples, 1, 768);
    for (const auto& [threads, block] : {std::pair{2, 400000}, {3, 20001}, {24, 400000}})
      EXPECT_EQ(enhanced(model, samples, threads, block), expected) << threads << " threads, width " << width;
  }
}

TEST(LiveStream, HoldsUnderTwoMegabytesBesidesItsModel) {
  const auto held = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  CpuBackend backend(1);
  const std::shared_ptr<const Denoiser> denoiser = make_denoiser(backend, built_in_model().model);
  for (const int channels : {1, 2}) {
    const size_t before = held();
    const LiveStream stream(denoiser, 48000, channels, ChannelMasks::separate);
    const size_t bytes = held() - before;
    if (bytes == 0) GTEST_SKIP() << "a sanitiser has replaced the allocator";
    EXPECT_LT(bytes, 2'000'000) << channels;
    RecordProperty(fmt::format("bytes_for_{}", channels), std::to_string(bytes));
  }
}

TEST(LiveStream, AllocatesNothingFromItsFirstHopOn) {
  const std::vector<float> samples = noisy_speech(200000, 48000, 1);
  for (const Model& model :
       {random_band_model({.int8 = true}),
        random_band_model({.block = {"taps", "recurrence", "band-gate"}, .width = 136, .depth = 1}),
        random_dense_model()}) {
    CpuBackend backend(1);
    const auto denoiser = make_denoiser(backend, model);
    std::optional<Enhancer> enhancer;
    ASSERT_GT(count_allocations([&] { enhancer.emplace(*denoiser, backend, denoiser->framing(48000).rate, 2); }), 0);
    std::vector<float> output(samples.size());
    const auto stream = [&] {
      for (const size_t block : {2, 882, 100000}) {
        output.clear();
        for (size_t start = 0; start + block <= samples.size(); start += block) {
          enhancer->process(std::span(samples).subspan(start, block), output);
        }
        enhancer->set_limit(20);
        enhancer->finish(output);
        enhancer->reset();
      }
    };
    EXPECT_EQ(count_allocations(stream), 0) << "width " << model.config.band.width;
  }
}

#ifdef __SSE__
TEST(LiveStream, NeverComputesWithSubnormals) {
  std::vector<float> fading = noisy_speech(16000, 16000, 1);
  for (size_t i = 0; i < fading.size(); ++i) fading[i] *= static_cast<float>(std::exp(-0.007 * static_cast<double>(i)));
  const auto is_subnormal = [](float sample) { return std::fpclassify(sample) == FP_SUBNORMAL; };
  ASSERT_TRUE(std::ranges::any_of(fading, is_subnormal));
  CpuBackend backend(1);
  const auto denoiser = make_denoiser(backend, random_band_model());
  std::vector<float> output;
  const unsigned modes = _mm_getcsr() & ~_MM_EXCEPT_MASK;
  Enhancer(*denoiser, backend, 16000, 1).process(fading, output);
  EXPECT_FALSE(std::ranges::any_of(output, is_subnormal));
  EXPECT_EQ(_mm_getcsr() & ~_MM_EXCEPT_MASK, modes) << "the caller's arithmetic must be as it was";
}
#endif

using Batches = DeviceTest;
QUELL_TEST_IN_FP32(Batches);

TEST_P(Batches, GiveEachStreamWhatItGetsAloneOnTheCpu) {
  const Model model = random_band_model({.width = 64, .depth = 6});
  const auto enhance = [](Enhancer& enhancer, std::span<const float> samples) {
    std::vector<float> output;
    enhancer.reset();
    enhancer.process(samples, output);
    enhancer.finish(output);
    return output;
  };
  CpuBackend cpu(1);
  const auto alone = make_denoiser(cpu, model);
  const auto denoiser = make_denoiser(backend(), model);
  std::vector<std::jthread> threads;
  for (int index = 0; auto& member : denoiser->batch(backend(), 4)) {
    // The first has nothing to do, and the others differ in everything.
    threads.emplace_back([&, index, own = std::move(member)]() mutable {
      CpuBackend own_cpu(1);
      for (int stream = 0; stream < index; ++stream) {
        const int rate = std::array{48000, 8000, 16000}[stream];
        std::vector<float> samples = noisy_speech(6 * (1000 + 2345 * index), rate, index + stream);
        samples.insert(samples.begin() + 12000, stream * 12000, 0);
        Enhancer batched(*own, backend(), rate, index);
        Enhancer single(*alone, own_cpu, rate, index);
        EXPECT_LT(max_difference(enhance(batched, samples), enhance(single, samples)), 2e-5);
      }
      own.reset();
    });
    ++index;
  }
  EXPECT_EQ(threads.size(), 4);
}

}  // namespace
}  // namespace quell
