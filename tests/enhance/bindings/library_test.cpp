#include <gmock/gmock.h>

#include <cmath>
#include <thread>

#include "enhance/bindings/handles.h"
#include "enhance/built_in_model.h"
#include "enhance/enhancer.h"
#include "io/output_file.h"
#include "nnet/cpu/cpu_backend.h"
#include "tests/support/allocations.h"
#include "tests/support/damage.h"
#include "tests/support/locks.h"
#include "tests/support/random_model.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

using testing::HasSubstr;

std::vector<float> noisy_speech(int samples, uint64_t seed = 1) {
  return sum_of(synthetic_speech(samples, 8000, seed), white_noise(samples, 0.03, seed));
}

ModelHandle load(const Model& model) {
  const std::string bytes = encode_model(model);
  QuellModel* loaded = nullptr;
  EXPECT_EQ(quell_model_from_memory(bytes.data(), bytes.size(), &loaded), QUELL_OK) << quell_last_error();
  return ModelHandle(loaded);
}

StreamHandle start(const ModelHandle& model, int rate = 8000, int channels = 1) {
  QuellStream* stream = nullptr;
  EXPECT_EQ(quell_stream_new(model.get(), rate, channels, &stream), QUELL_OK) << quell_last_error();
  return StreamHandle(stream);
}

/// What the command line computes, after as much silence as the delay.
std::vector<float> delayed_reference(const Model& model, std::span<const float> samples, int rate = 8000,
                                     int channels = 1, double limit_db = kDefaultLimitDb) {
  CpuBackend backend(1);
  const auto denoiser = make_denoiser(backend, model);
  Enhancer enhancer(*denoiser, backend, rate, channels);
  enhancer.set_limit(limit_db);
  std::vector<float> output(enhancer.delay() * channels);
  enhancer.process(samples, output);
  enhancer.finish(output);
  return output;
}

/// Enhances in place all but the last `delay` frames, which the flush fills.
void stream_through(QuellStream* stream, std::span<float> samples, size_t block, size_t channels = 1) {
  const size_t delay = quell_stream_delay(stream);
  const size_t frames = samples.size() / channels - delay;
  for (size_t first = 0; first < frames; first += block) {
    float* const part = &samples[first * channels];
    ASSERT_EQ(quell_stream_process(stream, part, part, std::min(block, frames - first)), QUELL_OK);
  }
  ASSERT_EQ(quell_stream_flush(stream, &samples[frames * channels], delay), QUELL_OK);
}

std::vector<float> streamed(QuellStream* stream, std::vector<float> samples, size_t block, size_t channels = 1) {
  samples.resize(samples.size() + quell_stream_delay(stream) * channels);
  stream_through(stream, samples, block, channels);
  return samples;
}

TEST(Library, GivesTheEnhancersOutputAFixedDelayLateInBlocksOfAnySize) {
  const DenseConfig slow_start{.hidden = {8}, .context = 3, .noise_frames = 40};
  for (const Model& model : {random_band_model(), random_dense_model(), random_dense_model(slow_start)}) {
    for (const int channels : {1, 3}) {
      // The model's handle is gone before the stream is used, and each flush readies the stream for the next round.
      const StreamHandle stream = start(load(model), 8000, channels);
      for (const int frames : {0, 1, 300, 40000}) {
        const std::vector<float> samples = white_noise(frames * channels, 0.1, frames);
        const std::vector<float> expected = delayed_reference(model, samples, 8000, channels);
        for (const size_t block : {1, 441, 40000}) {
          EXPECT_LT(max_difference(streamed(stream.get(), samples, block, channels), expected), 1e-5)
              << frames << " frames of " << channels << " in blocks of " << block;
        }
      }
    }
  }
}

TEST(Library, KeepsTheLimitThroughAReset) {
  const StreamHandle stream = start(load(random_band_model()), 44100);
  EXPECT_EQ(quell_stream_limit(stream.get()), kDefaultLimitDb);
  std::vector<float> earlier = white_noise(5000, 0.5, 2);
  ASSERT_EQ(quell_stream_process(stream.get(), earlier.data(), earlier.data(), earlier.size()), QUELL_OK);
  ASSERT_EQ(quell_stream_set_limit(stream.get(), 6), QUELL_OK);
  ASSERT_EQ(quell_stream_reset(stream.get()), QUELL_OK);
  EXPECT_EQ(quell_stream_limit(stream.get()), 6);
  const std::vector<float> samples = noisy_speech(9000);
  EXPECT_EQ(streamed(stream.get(), samples, 100), delayed_reference(random_band_model(), samples, 44100, 1, 6));
}

TEST(Library, NeitherAllocatesNorLocksOnceAStreamIsMade) {
  std::vector<float> samples = noisy_speech(100000);
  std::fill_n(samples.begin() + 20000, 20000, 0.0F);
  // A width of 24 has no fused kernels. A new thread has no scratch from earlier tests.
  for (const Model& model : {built_in_model().model, random_band_model({.width = 24}), random_dense_model()}) {
    StreamHandle stream;
    ASSERT_GT(count_allocations([&] { stream = start(load(model), 8000, 2); }), 0);
    std::vector<float> buffer(samples.size());
    const auto use = [&] {
      for (const size_t block : {1, 441, 50000}) {
        std::ranges::copy(samples, buffer.begin());
        stream_through(stream.get(), buffer, block, 2);
        quell_stream_set_limit(stream.get(), 20);
        quell_stream_reset(stream.get());
      }
    };
    std::jthread([&] {
      int64_t allocations = 0;
      EXPECT_EQ(count_locks([&] { allocations = count_allocations(use); }), 0);
      EXPECT_EQ(allocations, 0);
    }).join();
  }
}

TEST(CountLocks, SeesThoseOfTheLibrary) {
  ThreadPool pool(2);
  EXPECT_GT(count_locks([&] { pool.for_each(2, [](int64_t) {}); }), 0);
}

TEST(Library, SharesAModelAmongEightThreads) {
  for (const Model& model : {random_band_model(), random_band_model({.width = 8}), random_dense_model()}) {
    const ModelHandle shared = load(model);
    std::vector<std::vector<float>> outputs(8);
    std::vector<std::jthread> threads(outputs.size());
    for (size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, i] { outputs[i] = streamed(start(shared).get(), noisy_speech(6000, i), 160); });
    }
    threads.clear();
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_LT(max_difference(outputs[i], delayed_reference(model, noisy_speech(6000, i))), 1e-5) << i;
    }
  }
}

TEST(Library, KeepsLimitsAndErrorsSafeAcrossThreads) {
  const StreamHandle stream = start(load(random_band_model()));
  quell_stream_set_limit(stream.get(), 0);
  quell_stream_reset(nullptr);
  const std::vector<float> samples = noisy_speech(8000);
  std::jthread control([&](const std::stop_token& stop) {
    do {
      quell_stream_set_limit(stream.get(), quell_stream_limit(stream.get()));
      quell_model_built_in(nullptr);
    } while (!stop.stop_requested());
  });
  const std::vector<float> output = streamed(stream.get(), samples, 64);
  control = {};
  EXPECT_LT(max_difference(std::span(output).last(samples.size()), samples), 1e-5);
  EXPECT_STREQ(quell_last_error(), "stream is null");
}

#define EXPECT_FAILS(call, status, words) \
  EXPECT_EQ(call, status);                \
  EXPECT_THAT(quell_last_error(), HasSubstr(words))

TEST(Library, RefusesNullPointersAndWrongNumbers) {
  const ModelHandle band = load(random_band_model());
  const ModelHandle dense = load(random_dense_model());
  const StreamHandle stream = start(band);
  QuellModel* no_model = band.get();
  QuellStream* no_stream = stream.get();
  float sample = 0;

  EXPECT_FAILS(quell_model_built_in(nullptr), QUELL_ERROR_ARGUMENT, "model is null");
  EXPECT_FAILS(quell_model_named(nullptr, &no_model), QUELL_ERROR_ARGUMENT, "name is null");
  EXPECT_FAILS(quell_model_named("loud", &no_model), QUELL_ERROR_ARGUMENT, "no built-in model 'loud'");
  EXPECT_FAILS(quell_model_from_file(nullptr, &no_model), QUELL_ERROR_ARGUMENT, "path is null");
  EXPECT_FAILS(quell_model_from_file("a", nullptr), QUELL_ERROR_ARGUMENT, "model is null");
  EXPECT_FAILS(quell_model_from_memory(nullptr, 9, &no_model), QUELL_ERROR_ARGUMENT, "bytes is null");
  EXPECT_FAILS(quell_model_from_memory("a", 1, nullptr), QUELL_ERROR_ARGUMENT, "model is null");
  EXPECT_FAILS(quell_stream_new(nullptr, 8000, 1, &no_stream), QUELL_ERROR_ARGUMENT, "model is null");
  EXPECT_FAILS(quell_stream_new(band.get(), 8000, 1, nullptr), QUELL_ERROR_ARGUMENT, "stream is null");
  EXPECT_FAILS(quell_stream_process(nullptr, &sample, &sample, 1), QUELL_ERROR_ARGUMENT, "stream is null");
  EXPECT_FAILS(quell_stream_process(stream.get(), nullptr, &sample, 1), QUELL_ERROR_ARGUMENT, "input is null");
  EXPECT_FAILS(quell_stream_process(stream.get(), &sample, nullptr, 1), QUELL_ERROR_ARGUMENT, "output is null");
  EXPECT_FAILS(quell_stream_process(stream.get(), &sample, &sample, SIZE_MAX), QUELL_ERROR_ARGUMENT, "no memory");
  EXPECT_EQ(quell_stream_process(stream.get(), nullptr, nullptr, 0), QUELL_OK);
  EXPECT_FAILS(quell_stream_flush(nullptr, &sample, 999), QUELL_ERROR_ARGUMENT, "stream is null");
  EXPECT_FAILS(quell_stream_flush(stream.get(), nullptr, 999), QUELL_ERROR_ARGUMENT, "output is null");
  EXPECT_FAILS(quell_stream_flush(stream.get(), &sample, 1), QUELL_ERROR_ARGUMENT, "room for 256 frames");
  EXPECT_FAILS(quell_stream_set_limit(nullptr, 1), QUELL_ERROR_ARGUMENT, "stream is null");
  EXPECT_FAILS(quell_stream_set_limit(stream.get(), -1), QUELL_ERROR_ARGUMENT, "not -1");
  EXPECT_FAILS(quell_stream_set_limit(stream.get(), NAN), QUELL_ERROR_ARGUMENT, "not nan");
  EXPECT_FAILS(quell_stream_new(dense.get(), 16000, 1, &no_stream), QUELL_ERROR_RATE, "8000 Hz, not 16000");
  for (const int rate : {-1, 0, 999, 768001}) {
    EXPECT_FAILS(quell_stream_new(band.get(), rate, 1, &no_stream), QUELL_ERROR_RATE, std::to_string(rate));
  }
  for (const int channels : {-1, 0, 257}) {
    EXPECT_FAILS(quell_stream_new(band.get(), 8000, channels, &no_stream), QUELL_ERROR_ARGUMENT, "channels");
  }
  EXPECT_EQ(no_model, nullptr);
  EXPECT_EQ(no_stream, nullptr);

  EXPECT_EQ(quell_model_rate(band.get()), 0);
  EXPECT_EQ(quell_model_rate(dense.get()), 8000);
  EXPECT_EQ(quell_model_rate(nullptr), -1);
  EXPECT_EQ(quell_stream_delay(nullptr), -1);
  EXPECT_EQ(quell_stream_limit(nullptr), -1);
  quell_model_free(nullptr);
  quell_stream_free(nullptr);
}

TEST(Library, RefusesDamagedModels) {
  const ScratchFolder folder;
  const std::string bytes = encode_model(random_dense_model());
  write_file(folder / "cut", bytes.substr(0, bytes.size() / 2));
  QuellModel* model = nullptr;
  EXPECT_FAILS(quell_model_from_file((folder / "cut").c_str(), &model), QUELL_ERROR_MODEL, "cut: not a usable model");
  EXPECT_FAILS(quell_model_from_file((folder / "none").c_str(), &model), QUELL_ERROR_FILE, "none: ");
  EXPECT_FAILS(quell_model_from_file(folder.path().c_str(), &model), QUELL_ERROR_FILE, folder.path().string());
  std::filesystem::resize_file(folder / "cut", int64_t{1} << 40);  // Sparse, so it takes no room.
  EXPECT_FAILS(quell_model_from_file((folder / "cut").c_str(), &model), QUELL_ERROR_FILE, "limit of 2048 MiB");
  Random random(1, RandomUse::synthetic_data);
  for (int round = 0; round < 200; ++round) {
    const std::string other = damaged(bytes, random);
    if (other == bytes) continue;
    ASSERT_EQ(quell_model_from_memory(other.data(), other.size(), &model), QUELL_ERROR_MODEL);
  }
}

TEST(Library, TakesSamplesThatAreNotFiniteForZerosAtAnyRate) {
  std::vector<float> zeroed = noisy_speech(30000);
  std::vector<float> spoilt = zeroed;
  for (size_t i = 100; const float value : {NAN, INFINITY, -INFINITY, 3e38F}) {
    spoilt[i] = value;
    zeroed[i] = 0;
    i += 999;
  }
  for (const int rate : {1000, 11025, 768000}) {
    const StreamHandle stream = start(load(random_band_model()), rate);
    EXPECT_EQ(max_difference(streamed(stream.get(), spoilt, 500), streamed(stream.get(), zeroed, 500)), 0) << rate;
  }
}

}  // namespace
}  // namespace quell
