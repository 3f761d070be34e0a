#include <numeric>
#include <set>

#include "base/read_file.h"
#include "base/text.h"
#include "io/feature_file.h"
#include "io/output_file.h"
#include "tests/support/device_room.h"
#include "tests/support/device_test.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "trainer/dense/dense_task.h"
#include "trainer/dense/frame_store.h"
#include "trainer/train_to_end.h"

namespace quell {
namespace {

TEST(ShardPlan, FitsThePoolAndBringsEverySampleOnceACycle) {
  Random random(1, RandomUse::synthetic_data);
  for (uint64_t trial = 0; trial < 200; ++trial) {
    const int64_t scale = trial % 2 == 0 ? 1 : int64_t{1} << 26;
    std::vector<int64_t> lengths(1 + random.below(300));
    for (int64_t& length : lengths) length = scale * (1 + random.below(random.below(20) == 0 ? 5000 : 100));
    const PoolRequest request{.capacity = scale * (20 + random.below(40000)),
                              .batch = static_cast<int>(1 + random.below(64)),
                              .passes = 3,
                              .seed = trial};
    const ShardPlan plan(lengths, request);
    ASSERT_EQ(request.batch % plan.readers(), 0);
    ASSERT_EQ(plan.has_rounds(), plan.total_length() > request.capacity);
    if (plan.has_rounds()) {
      ASSERT_LE(2 * plan.readers() * plan.slot_length(), request.capacity);
    }

    std::vector<int64_t> seen(lengths.size());
    for (int64_t turn = 0; turn < std::ssize(plan.shards()); ++turn) {
      int64_t length = 0;
      for (const Part& part : plan.shards()[plan.shard_of(turn / plan.readers(), turn % plan.readers())]) {
        seen[part.file] += part.range.count;
        length += part.range.count;
      }
      ASSERT_GT(length, 0);
      ASSERT_LE(length, plan.slot_length());
    }
    ASSERT_EQ(seen, lengths) << trial;
  }
  EXPECT_THAT([] { ShardPlan(std::vector<int64_t>{900}, {.capacity = 100, .shortest_tape = 50}); },
              fails_with("pool-mb is too small"));
}

TEST(PoolOptions, ShrinkToFitSmallCards) {
  const auto mib_on = [](double card_mib, int cards) {
    PoolOptions options;
    options.fit_cards(card_mib, cards);
    return options.capacity(1 << 20);
  };
  EXPECT_EQ(mib_on(INFINITY, 1), 8192);
  EXPECT_EQ(mib_on(24576, 1), 8192);
  EXPECT_EQ(mib_on(12288, 1), 6656);
  EXPECT_EQ(mib_on(8192, 2), 5120);
  EXPECT_EQ(mib_on(4096, 1), 512);
}

TEST(ShardPlan, SharesOutALargeCorpusThatFitsButNotASmallOneOrNoise) {
  const std::vector<int64_t> hundred_hours(72000, 80000), hour(720, 80000);
  PoolRequest request{.capacity = int64_t{1} << 33, .unit_bytes = 2, .batch = 64};
  EXPECT_EQ(ShardPlan(hundred_hours, request).readers(), 32);
  EXPECT_FALSE(ShardPlan(hundred_hours, request).has_rounds());
  EXPECT_TRUE(ShardPlan(hour, request).is_whole());
  request.is_kept_together = true;
  EXPECT_TRUE(ShardPlan(hundred_hours, request).is_whole());
}

TEST(ShardPlan, ARunOfAnEpochOrMoreHearsEveryShardByDefault) {
  const std::vector<int64_t> lengths(4000, 100);
  PoolRequest request{.capacity = 20000, .batch = 8};
  const int64_t epoch = ShardPlan(lengths, request).steps_per_epoch();
  for (const int epochs : {1, 3, 10, 50}) {
    request.planned_steps = epochs * epoch;
    const ShardPlan plan(lengths, request);
    EXPECT_LE(plan.rounds_per_cycle() * plan.steps_per_round(), request.planned_steps);
    EXPECT_EQ(plan.steps_per_round(), std::min(epochs, 10) * plan.steps_per_pass());
  }
}

struct OneOf final : Ranks {
  explicit OneOf(Place at) : own(at) {}
  Place place() const override { return own; }

  Place own;
};

/// A pool of files whose values name them and their place. Those from `audible` on are silent.
struct NumberPool {
  static constexpr int kFiles = 400, kBatch = 12;
  static int64_t length_of_file(int64_t file) { return 5 + file % 7; }

  NumberPool(const Device& device, TrainingBackend& on, Ranks::Place place, int audible = kFiles)
      : backend(on), ranks(place), context(device, on, 3, silent, {ranks}) {
    std::vector<int64_t> lengths(kFiles);
    for (int file = 0; file < kFiles; ++file) lengths[file] = length_of_file(file);
    pool.emplace(context, ShardPlan(lengths, {.capacity = 520, .batch = kBatch, .passes = 2}), "numbers",
                 [this, audible](const Part& part, Reporter&) {
                   if (part.file >= audible) return LoadedPart();
                   std::vector<int> numbers(part.range.count);
                   std::iota(numbers.begin(), numbers.end(), 100 * part.file);
                   return LoadedPart{part.range.count, [this, numbers](Backend& loading, const Place& at) {
                                       values.upload(loading, numbers, at.span.first);
                                     }};
                 });
    values = Buffer<int>(backend, pool->length());
  }

  std::vector<int> examples_of(int64_t pass) {
    pool->prepare(pass * pool->plan().steps_per_pass());
    return pool->deal(pass, [&](const Holding& holding) {
      std::vector<int> held(holding.tape.count);
      backend.copy_out(values.data() + holding.tape.first, held.data(), held.size() * sizeof(int));
      return held;
    });
  }

  TrainingBackend& backend;
  Reporter silent;
  OneOf ranks;
  TaskContext context;
  Buffer<int> values;
  std::optional<Pool> pool;
};

using Pools = DeviceTest;
QUELL_TEST_IN_FP32(Pools);

TEST_P(Pools, LoaderThreadsBringEveryFileAndTheSameAfterAJump) {
  NumberPool numbers(device(), backend(), {});
  const ShardPlan& plan = numbers.pool->plan();
  ASSERT_EQ(plan.readers(), 4);
  std::vector<std::vector<int>> passes;
  std::set<int> files;
  for (int64_t pass = 0; pass < 2 * plan.rounds_per_cycle(); ++pass) {
    for (const int value : passes.emplace_back(numbers.examples_of(pass))) {
      ASSERT_LT(value % 100, NumberPool::length_of_file(value / 100));
      files.insert(value / 100);
    }
  }
  EXPECT_EQ(files.size(), NumberPool::kFiles);
  EXPECT_NE(passes[0], passes[1]);
  for (const int pass : {7, 2, 3, 4, 0}) EXPECT_EQ(numbers.examples_of(pass), passes[pass]);
}

TEST_P(Pools, RanksHoldOnlyTheirShardsAndTogetherHaveTheExamplesOfOne) {
  NumberPool alone(device(), backend(), {});
  const std::vector<int> expected = alone.examples_of(5);
  for (const auto& [ranks, readers] : {std::pair{2, 2}, {3, 2}, {4, 1}, {12, 1}}) {
    const int share = NumberPool::kBatch / ranks;
    for (int rank = 0; rank < ranks; ++rank) {
      NumberPool own(device(), backend(), {rank, ranks});
      EXPECT_EQ(own.pool->length(), alone.pool->length() / 4 * readers);
      for (int at = 0; const int value : own.examples_of(5)) {
        ASSERT_EQ(value, expected.at(at / share * NumberPool::kBatch + rank * share + at % share));
        ++at;
      }
    }
  }
}

TEST_P(Pools, ASilentShardGivesWayToAnother) {
  NumberPool one_file(device(), backend(), {}, 1);
  for (const int value : one_file.examples_of(3)) EXPECT_LT(value, 5);
  NumberPool none(device(), backend(), {}, 0);
  EXPECT_THAT([&] { none.examples_of(0); }, fails_with("nothing but silence in numbers"));
}

TEST_P(Pools, ASampleFindsTheOneFileThatIsNotSilent) {
  constexpr int kFiles = 10;
  Reporter silent;
  TaskContext context(device(), backend(), kThreads, silent);
  const auto sample = [&](int audible, int count) {
    Corpus<std::vector<int>> corpus{.lengths = std::vector<int64_t>(kFiles, 1)};
    corpus.read = [audible](int64_t file, Reporter&) { return std::vector<int>(file == audible ? 1 : 0, audible); };
    return corpus.read_sample(context, count);
  };
  for (int count = 1; count <= kFiles; ++count) {
    for (int audible = 0; audible < kFiles; ++audible) {
      EXPECT_THAT(sample(audible, count), testing::ElementsAre(std::vector{audible})) << count;
    }
    EXPECT_THAT([&] { sample(kFiles, count); }, fails_with("nothing but silence"));
  }
}

// The CPU never touches the 16 GiB before the frames, so they cost nothing.
TEST_P(Pools, GatherFramesFromBeyondFourBillionValues) {
  if (!has_room_for(backend(), size_t{17} << 30)) GTEST_SKIP() << "the device has too little memory";
  constexpr int kBins = 129;
  const Place place{{(int64_t{1} << 32) / kBins - 2, 4}};
  const FrameStore store(backend(), {{.bins = kBins}}, place.span.first + 4, 1);
  const Matrix frames = random_matrix(4, kBins, 1);
  store.upload(backend(), place, frames, {});
  const Tensor batch(backend(), 4, kBins);
  const Buffer<Window> windows(backend(), windows_of({&place, 1}));
  store.gather(backend(), windows.span(), nullptr, {batch});
  EXPECT_EQ(download(backend(), batch), frames);
}

TEST_P(Pools, EveryKindOfArchiveTrainsAsItsUtterancesDoFromASmallPool) {
  TrainConfig config{.model = {}, .steps = 60, .batch = 16, .precision = Precision::fp32, .pool = {0.1, 1}};
  config.model.rate = 8000;
  config.model.dense = {.hidden = {8}, .context = 3};
  config.model.resolve();
  const std::vector<FramePair> pairs = synthetic_frame_pairs(config.model.framing(), 10, 0);
  Reporter silent;
  TaskContext context(device(), backend(), kThreads, silent);
  const auto trained = [&](Corpus<FramePair> corpus) {
    Trainer trainer(backend(), make_dense_task(context, config, std::move(corpus), {}), config.optimiser_for(1));
    return train_to_end(trainer, "", silent);
  };

  const ScratchFolder folder;
  for (const auto& [name, side] : {std::pair{"noisy", &FramePair::noisy}, {"clean", &FramePair::clean}}) {
    for (const std::string extension : {".pfile", ".ark"}) {
      const auto writer = create_features(folder / (name + extension), {});
      for (const FramePair& pair : pairs) writer->write({pair.name, pair.*side});
      writer->commit();
    }
    for (const FramePair& pair : pairs) {
      const auto writer = create_features(folder / name / (pair.name + ".npy"), {});
      writer->write({pair.name, pair.*side});
      writer->commit();
    }
  }
  write_file(folder / "clean.scp", std::string(trimmed(read_file(folder / "clean.scp"))) + "[:,0:128]\n");

  const Weights expected = trained(corpus_of(pairs));
  for (const std::string kind : {".pfile", ".ark", ".scp", ""}) {
    const PairFiles files = open_pair_files(context, folder / ("noisy" + kind), folder / ("clean" + kind), 8000, true);
    EXPECT_TRUE(trained(open_frame_pairs(context, files, config.model)) == expected) << kind;
  }
  config.pool = {};
  EXPECT_FALSE(trained(corpus_of(pairs)) == expected);
}

}  // namespace
}  // namespace quell
