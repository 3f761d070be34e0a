#include <gmock/gmock.h>
#include <ladspa.h>
#include <lv2/core/lv2.h>

#include <cmath>
#include <thread>

#include "enhance/bindings/handles.h"
#include "tests/support/allocations.h"
#include "tests/support/locks.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

constexpr int kRate = 44100;
constexpr size_t kFrames = 9000;

using Instance = std::unique_ptr<void, void (*)(void*)>;

/// One channel after the other.
std::vector<float> noisy_speech(size_t channels) {
  const auto samples = static_cast<int>(kFrames * channels);
  return sum_of(synthetic_speech(samples, kRate, 1), white_noise(samples, 0.03, 1));
}

StreamHandle built_in_stream() {
  QuellModel* model = nullptr;
  QuellStream* stream = nullptr;
  EXPECT_EQ(quell_model_built_in(&model), QUELL_OK);
  EXPECT_EQ(quell_stream_new(ModelHandle(model).get(), kRate, 1, &stream), QUELL_OK);
  return StreamHandle(stream);
}

std::vector<float> by_the_library(std::vector<float> planar, double limit_db) {
  for (size_t first = 0; first < planar.size(); first += kFrames) {
    const StreamHandle stream = built_in_stream();
    quell_stream_set_limit(stream.get(), limit_db);
    quell_stream_process(stream.get(), &planar[first], &planar[first], kFrames);
  }
  return planar;
}

/// Runs a plug-in in place, on a new thread as a host does, where it must neither allocate nor lock.
template <class Descriptor>
std::vector<float> by_the_plugin(const Descriptor& plugin, void* instance, size_t first_audio_port,
                                 std::vector<float> planar, size_t block) {
  const size_t channels = planar.size() / kFrames;
  const auto run = [&] {
    plugin.activate(instance);
    for (size_t first = 0; first < kFrames; first += block) {
      for (size_t port = 0; port < 2 * channels; ++port) {
        plugin.connect_port(instance, first_audio_port + port, &planar[port % channels * kFrames + first]);
      }
      plugin.run(instance, block);
    }
  };
  std::jthread([&] {
    int64_t allocations = 0;
    EXPECT_EQ(count_locks([&] { allocations = count_allocations(run); }), 0);
    EXPECT_EQ(allocations, 0);
  }).join();
  return planar;
}

TEST(Plugin, LadspaRunsInRealTimeAndReportsItsDelay) {
  for (const size_t channels : {1, 2}) {
    const LADSPA_Descriptor& plugin = *ladspa_descriptor(channels - 1);
    const Instance instance(plugin.instantiate(&plugin, kRate), plugin.cleanup);
    ASSERT_NE(instance, nullptr);
    float limit = 12;
    float latency = 0;
    plugin.connect_port(instance.get(), 0, &limit);
    plugin.connect_port(instance.get(), 1, &latency);
    const std::vector<float> samples = noisy_speech(channels);
    const std::vector<float> expected = by_the_library(samples, limit);
    for (const size_t block : {3, 4500}) {
      EXPECT_LT(max_difference(by_the_plugin(plugin, instance.get(), 2, samples, block), expected), 1e-5);
      EXPECT_EQ(latency, quell_stream_delay(built_in_stream().get()));
    }
  }
  EXPECT_EQ(ladspa_descriptor(2), nullptr);
}

TEST(Plugin, Lv2RunsInRealTimeAndItsBypassKeepsTheDelay) {
  for (const size_t channels : {1, 2}) {
    const LV2_Descriptor& plugin = *lv2_descriptor(channels - 1);
    const Instance instance(plugin.instantiate(&plugin, kRate, "", nullptr), plugin.cleanup);
    ASSERT_NE(instance, nullptr);
    float limit = 12;
    float enabled = 1;
    float latency = 0;
    plugin.connect_port(instance.get(), 0, &limit);
    plugin.connect_port(instance.get(), 1, &enabled);
    plugin.connect_port(instance.get(), 2, &latency);
    const std::vector<float> samples = noisy_speech(channels);
    const std::vector<float> expected = by_the_library(samples, limit);
    for (const size_t block : {3, 4500}) {
      EXPECT_LT(max_difference(by_the_plugin(plugin, instance.get(), 3, samples, block), expected), 1e-5);
    }

    enabled = 0;
    const std::vector<float> bypassed = by_the_plugin(plugin, instance.get(), 3, samples, 100);
    const auto delay = static_cast<size_t>(latency);
    for (size_t first = 0; first < samples.size(); first += kFrames) {
      EXPECT_LT(max_difference(std::span(bypassed).subspan(first + delay, kFrames - delay),
                               std::span(samples).subspan(first, kFrames - delay)),
                1e-5);
    }
  }
  EXPECT_EQ(lv2_descriptor(2), nullptr);
}

TEST(Plugin, RefusesAWrongRate) {
  for (const unsigned long rate : {0UL, 999UL, ~0UL}) {
    EXPECT_EQ(ladspa_descriptor(0)->instantiate(ladspa_descriptor(0), rate), nullptr);
  }
  for (const double rate : {-1.0, 999.0, 1e300, std::nan("")}) {
    EXPECT_EQ(lv2_descriptor(0)->instantiate(lv2_descriptor(0), rate, "", nullptr), nullptr);
    EXPECT_THAT(quell_last_error(), testing::HasSubstr("the rate must be"));
  }
}

}  // namespace
}  // namespace quell
