#include <sys/stat.h>

#include <fstream>

#include "base/random.h"
#include "nnet/file/model_file.h"
#include "nnet/file/safetensors.h"
#include "tests/cli/resume_fixture.h"
#include "tests/support/errors.h"

namespace quell::runs {
namespace {

class Resume : public ResumeFixture, public testing::Test {};

class ResumeOnDevice : public ResumeFixture, public DeviceTest {
 protected:
  void expect_kills_to_change_nothing(const Words& network) {
    const Words words =
        network + validation +
        Words{"--device", GetParam().device, precision() == Precision::fp32 ? "--precision=fp32" : "--precision=bf16",
              "--steps=300", "--cooldown=0.3"};
    expect(run_process(call(words, "whole")), 0);
    Random random(1, RandomUse::synthetic_data);
    int kills = 0;
    for (int round = 0; round < 20; ++round) {
      BackgroundRun run = start(words + Words{"--checkpoint-every=3"});
      run.wait_for_lines(run.lines() + random.below(6));
      std::this_thread::sleep_for(microseconds(random.below(2000)));
      const int status = run.end_with(SIGKILL);
      ASSERT_THAT(status, testing::AnyOf(128 + SIGKILL, 0));
      kills += status != 0;
    }
    EXPECT_GE(kills, 5);  // A busy machine may let the run end early.
    EXPECT_GT(checkpoint().state.steps_done, 0);
    expect(run_process(call(words)), 0);
    expect_same_as("whole");
  }
};
QUELL_TEST_ON(ResumeOnDevice, DeviceCase{"cpu"}, DeviceCase{"cuda", Precision::bf16});

TEST_P(ResumeOnDevice, KillsDoNotChangeADenseNetworkOnPairs) { expect_kills_to_change_nothing(dense); }

TEST_P(ResumeOnDevice, KillsDoNotChangeABandNetworkOnMixtures) {
  expect_kills_to_change_nothing({"--network=band", "--width=16", "--depth=1", "--batch=2", "--clip-seconds=0.2",
                                  "--clip-norm=1", "--optimiser=muon", "--timbre-weight=2", "--log-every=2",
                                  "--threads=1", "--speech", folder / "train/clean", "--noise", folder / "noise"});
}

TEST_P(ResumeOnDevice, KillsDoNotChangeARunWhosePoolIsSmallerThanItsPairs) {
  expect_kills_to_change_nothing(dense + Words{"--pool-mb=0.15", "--pool-passes=2", "--target=spectrum"});
}

TEST_P(ResumeOnDevice, KillsDoNotChangeARunWhosePoolIsSmallerThanItsSpeechAndNoise) {
  expect_kills_to_change_nothing({"--network=band", "--width=16", "--depth=1", "--batch=2", "--clip-seconds=0.1",
                                  "--pool-mb=0.15", "--pool-passes=2", "--log-every=2", "--threads=2", "--speech",
                                  folder / "train/clean", "--noise", folder / "train/noisy"});
}

TEST_P(ResumeOnDevice, TheDeviceAndThreadsMayChange) {
  expect(train(one_step + Words{"--device", GetParam().device}), 75);
  expect(train(one_step + Words{"--threads=3", "--checkpoint-every=7"}), 75, "after step 2 of 40");
  expect(train({"--device", GetParam().device}), 0, "Resuming after step 2");
}

TEST_F(Resume, EachSignalLeavesAModelAndALockedFolderRefusesASecondRun) {
  const Words endless = {"--steps=1000000000"};
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) {
    BackgroundRun run = start(dense + endless);
    const int64_t lines = run.lines() + 1;
    run.wait_for_lines(lines);
    expect(train(endless + one_step), 1, "in use by another run");
    EXPECT_EQ(run.end_with(signal), 75);
    EXPECT_GE(checkpoint().state.steps_done, 2 * lines);
    EXPECT_TRUE(load_model(folder / "run/model.safetensors").model.weights == checkpoint().state.weights);
  }
}

TEST_F(Resume, ACompleteRunSaysSoAndMoreStepsExtendIt) {
  expect(train({"--steps=20"}), 0);
  const auto written = fs::last_write_time(folder / "run/model.safetensors");
  expect(train({"--steps=20"}), 0, "complete");
  EXPECT_EQ(fs::last_write_time(folder / "run/model.safetensors"), written);
  expect(train(), 0, "Resuming after step 20");
  expect(train({}, "whole"), 0);
  expect_same_as("whole");
}

TEST_F(Resume, TheBestModelOutlivesWorseOnesAndItsOwnFile) {
  // With the sides swapped, learning to remove noise makes the validation worse.
  const Words words = {"--valid-noisy",        folder / "valid/clean", "--valid-clean",
                       folder / "valid/noisy", "--valid-every=10",     "--check-pairs=false"};
  expect(train(words), 0);
  const Checkpoint first = checkpoint();
  ASSERT_FALSE(first.best_weights == first.state.weights);
  fs::remove(folder / "run/model.safetensors");
  expect(train(words + Words{"--steps=50"}), 0);
  EXPECT_TRUE(load_model(folder / "run/model.safetensors").model.weights == first.best_weights);
}

TEST_F(Resume, MoreStepsDoNotChangeWhenShardsCome) {
  const Words words = {"--pool-mb=0.15"};
  expect(train(words + Words{"--steps=20"}), 0);
  expect(train(words + Words{"--steps=100"}), 0);
  expect(train(words + Words{"--steps=100", "--pool-passes=1"}, "brief"), 0);
  expect(train(words + Words{"--steps=100"}, "longer"), 0);
  EXPECT_TRUE(checkpoint().state.weights == checkpoint("brief").state.weights);
  EXPECT_FALSE(checkpoint().state.weights == checkpoint("longer").state.weights);
}

TEST_F(Resume, OneBadPairInAShardIsPassedOverButManyStopTheRun) {
  write_synthetic_pairs(folder / "many", 8000, 24, 0);
  const Words words = {"--noisy",
                       folder / "many/noisy",
                       "--clean",
                       folder / "many/clean",
                       "--pool-mb=0.5",
                       "--check-pairs=false",
                       "--hold-out=false",
                       "--width=8",
                       "--depth=1",
                       "--batch=2",
                       "--clip-seconds=0.2",
                       "--epochs=1",
                       "--device=cpu",
                       "--threads=1"};
  const auto shorten = [&](const fs::path& path) { write_mono(path, {8000, white_noise(100, 0.1, 1)}, silent); };
  const std::vector<fs::path> noisy(fs::directory_iterator(folder / "many/noisy"), {});
  shorten(noisy.front());
  expect(run_process(call(words, "whole")), 0, "samples); passed over");
  expect(run_process(call(words + one_step)), 75);
  expect(run_process(call(words)), 0);
  expect_same_as("whole");

  std::ranges::for_each(noisy, shorten);
  expect(run_process(call(words, "all-bad")), 1, "differ in length");
}

TEST_F(Resume, PretrainingIsNotRepeated) {
  const Words words = {"--activation=sigmoid", "--pretrain-epochs=1", "--target=spectrum", "--optimiser=sgd"};
  expect(train(words + one_step), 75, "Pre-training");
  EXPECT_THAT(train(words).err, testing::Not(HasSubstr("Pre-training")));
  expect(train(words, "whole"), 0);
  expect_same_as("whole");
}

TEST_F(Resume, OtherChangesAreRefusedByNameButDataMayMove) {
  expect(train({}, "other"), 0);
  expect(train(one_step), 75);
  const std::string before = file("run/checkpoint.safetensors");
  expect(train({"--learning-rate=0.5"}), 2, "learning-rate was 0.001 and is now 0.5");
  expect(train({"--hidden=8"}), 2, "hidden was 24");
  expect(train({"--log-every=3"}), 2, "log-every");
  expect(train({"--steps=39"}), 2, "steps would shorten");
  expect(train({"--init", folder / "other/model.safetensors"}), 2, "init was not given");
  expect(train(validation), 2, "valid-noisy was not given");

  fs::copy(folder / "train/noisy", folder / "moved");
  const fs::path edited = fs::directory_iterator(folder / "train/noisy")->path();
  std::string bytes = read_file(edited);
  bytes[bytes.size() / 2] ^= 1;
  write_file(edited, bytes);
  expect(train(), 2, "noisy was 4 files");
  EXPECT_TRUE(file("run/checkpoint.safetensors") == before);
  expect(train({"--noisy", folder / "moved"}), 0);
  expect_same_as("other");

  fs::remove(folder / "other/checkpoint.safetensors");
  expect(train({}, "other"), 2, "no checkpoint");
}

TEST_F(Resume, ALargeCorpusIsKnownByEverySizeAndSomeOfItsContent) {
  const auto write_noise = [&](int number, int samples, int seed) {
    write_mono(folder / fmt::format("many/{:03}.wav", number), {8000, white_noise(samples, 0.1, seed)}, silent);
  };
  for (int number = 0; number < 100; ++number) write_noise(number, 400, 1);
  const Words words = one_step + Words{"--noisy", folder / "many", "--clean", folder / "many"};
  expect(train(words), 75);
  write_noise(51, 401, 1);
  expect(train(words), 2, "noisy was 100 files");
  write_noise(51, 400, 1);
  expect(train(words), 75, "Resuming");
  write_noise(50, 400, 2);
  expect(train(words), 2, "noisy was 100 files");
}

TEST_F(Resume, APipeIsReadOnceOrRefusedIfItsCorpusIsInShards) {
  const fs::path recording = fs::directory_iterator(folder / "train/noisy")->path();
  fs::rename(recording, folder / "saved.wav");
  ASSERT_EQ(mkfifo(recording.c_str(), 0600), 0);
  const Words band = {"--network=band", "--width=16", "--depth=1", "--batch=2", "--clip-seconds=0.1", "--steps=2"};
  const Words pairs = {"--noisy", folder / "train/noisy", "--clean", folder / "train/clean"};
  const Words mixtures = {"--speech", folder / "train/noisy", "--noise", folder / "noise"};
  for (const Words& words : {dense, band + pairs, band + mixtures}) {
    expect(run_process(Words{"timeout", "-sKILL", "60"} + call(words + Words{"--pool-mb=0.1"})), 1,
           recording.string() + ": is a pipe");
    const BackgroundRun writer({"cp", folder / "saved.wav", recording}, {});
    expect(run_process(call(words)), 0);
    fs::remove_all(folder / "run");
  }
}

TEST_F(Resume, DivergenceKeepsTheLastGoodCheckpoint) {
  const Words words = {"--target=spectrum", "--optimiser=sgd", "--learning-rate=100", "--log-every=100"};
  expect(train(words + Words{"--checkpoint-every=1"}), 1, "diverged");
  const TrainerState state = checkpoint().state;
  EXPECT_GT(state.steps_done, 0);
  EXPECT_TRUE(std::isfinite(state.loss.total));
  for (const auto& [name, array] : state.weights.arrays()) EXPECT_EQ(max_difference(array.values, array.values), 0);
}

TEST_F(Resume, AFullDiskLosesNoCheckpoint) {
  expect(train(one_step), 75);
  const std::string before = file("run/checkpoint.safetensors");
  // A limit on the size of files makes a write fail part of the way, as a full disk does.
  const Words cramped = {"sh", "-c", R"(trap '' XFSZ; ulimit -f 16; exec "$@")", "sh"};
  expect(run_process(cramped + call(dense)), 1, "cannot be written");
  EXPECT_TRUE(file("run/checkpoint.safetensors") == before);

  std::ofstream(folder / "run/log.jsonl", std::ios::app) << R"({"step":4)";
  expect(train(), 0);
  expect(train({}, "whole"), 0);
  expect_same_as("whole");
}

TEST_F(Resume, ADamagedOrNewerCheckpointIsRefused) {
  expect(train(one_step), 75);
  std::string bytes = file("run/checkpoint.safetensors");
  Safetensors newer = decode_safetensors(bytes);
  newer.metadata["format_version"] = "99";
  write_file(folder / "run/checkpoint.safetensors", encode_safetensors(newer.tensors, newer.metadata));
  expect(train(), 1, "checkpoint.safetensors: not a usable checkpoint: it has format version 99");
  EXPECT_THAT([&] { decode_checkpoint(bytes.substr(0, bytes.size() / 2)); }, fails_with("cut off"));
  EXPECT_THAT([&] { decode_checkpoint(file("run/model.safetensors")); }, fails_with("another kind"));
  bytes.back() ^= 1;
  EXPECT_THAT([&] { decode_checkpoint(bytes); }, fails_with("checksum"));
}

class WithSourceFolder : public Resume {
 protected:
  void SetUp() override {
    const char* name = std::getenv("QUELL_SOURCE");
    if (name == nullptr) GTEST_SKIP() << "QUELL_SOURCE, which tests/run.sh sets, does not name the source folder";
    source = name;
  }

  fs::path source;
};

TEST_F(WithSourceFolder, KeptModelsStillGiveTheirOutput) {
  const fs::path kept = source / "tests/kept";
  for (const std::string name : {"1/dense", "1/band", "1/graded", "2/dense", "2/live", "2/studio"}) {
    const fs::path out = folder / (name + ".wav");
    fs::create_directories(out.parent_path());
    expect(run_quell({"enhance", kept / "1/noisy.wav", out, "--model", kept / (name + ".safetensors")}), 0);
    EXPECT_LT(max_difference(read_mono(out, silent).samples, read_mono(kept / (name + ".wav"), silent).samples), 2e-4)
        << name;
  }
}

TEST_F(WithSourceFolder, KeptCheckpointsOfBandNetworksGoOnWithTheirOwnSettings) {
  const fs::path kept = source / "tests/kept";
  const auto resumed = [&](const std::string& name, const Words& data) {
    fs::remove_all(folder / "run");
    fs::create_directory(folder / "run");
    fs::copy(kept / (name + "-checkpoint.safetensors"), folder / "run/checkpoint.safetensors");
    expect(run_process(call(Words{"--config", kept / (name + ".ini")} + data)), 0, "Resuming after step 3");
    return load_model(folder / "run/model.safetensors");
  };
  const Words mixtures{"--speech", kept / "1/clean.wav", "--noise", kept / "1/noisy.wav"};
  const ModelFile mixed = resumed("1/mixed", mixtures);
  EXPECT_EQ(mixed.training.at("clean-share"), "0.02");
  EXPECT_EQ(mixed.training.at("whisper-share"), "0");

  // Against how far the five steps that are left move the weights. Format 1's clips had one frame fewer at their end.
  for (const auto& [name, data, tolerance] :
       {std::tuple{"1/graded", Words{"--noisy", kept / "1/noisy.wav", "--clean", kept / "1/clean.wav"}, 0.15},
        {"2/live", mixtures, 0.01}}) {
    const Weights found = resumed(name, data).model.weights;
    const Weights start = load_checkpoint(kept / fmt::format("{}-checkpoint.safetensors", name)).state.weights;
    const Weights expected = load_model(kept / fmt::format("{}.safetensors", name)).model.weights;
    double error = 0, moved = 0;
    for (const auto& [key, array] : expected.arrays()) {
      for (size_t i = 0; i < array.values.size(); ++i) {
        error += std::pow(found.get(key, array.shape).values[i] - array.values[i], 2);
        moved += std::pow(start.get(key, array.shape).values[i] - array.values[i], 2);
      }
    }
    EXPECT_LT(std::sqrt(error / moved), tolerance) << name;
  }
}

TEST_F(WithSourceFolder, TheKeptCheckpointGoesOnToTheKeptModel) {
  const fs::path kept = source / "tests/kept/1";
  fs::create_directory(folder / "run");
  fs::copy(kept / "checkpoint.safetensors", folder / "run");
  expect(run_process(call({"--config", kept / "dense.ini", "--noisy", kept / "noisy.wav", "--clean", kept / "clean.wav",
                           "--valid-noisy", kept / "noisy.wav", "--valid-clean", kept / "clean.wav"})),
         0, "Resuming after step 3");
  const Weights weights = load_model(folder / "run/model.safetensors").model.weights;
  const Weights expected = load_model(kept / "dense.safetensors").model.weights;
  for (const auto& [name, array] : expected.arrays()) {
    EXPECT_LT(max_difference(weights.get(name, array.shape).values, array.values), 1e-3) << name;
  }
}

TEST_F(WithSourceFolder, TheSlurmScriptRequeuesOnlyARunThatCanGoOn) {
  const auto submit = [&](const std::string& srun, const Words& more) {
    for (const auto& [name, body] : {std::pair<std::string, std::string>{"srun", srun}, {"scontrol", R"(echo "$@")"}}) {
      write_file(folder / "bin" / name, "#!/bin/sh\n" + body + "\n");
      fs::permissions(folder / "bin" / name, fs::perms::owner_all);
    }
    return run_process(Words{"env", "PATH=" + (folder / "bin").string() + ":/usr/bin:/bin", "SLURM_JOB_ID=7",
                             "QUELL_BIN=" + quell_path().parent_path().string(), source / "recipes/slurm.sh", "--out",
                             folder / "run"} +
                       dense + more);
  };
  const std::string plain = R"(exec "$@")";
  EXPECT_EQ(submit(plain, one_step).out, "requeue 7\n");
  const std::string cancelled = "kill -TERM $PPID; " + plain;
  for (const auto& [result, status] :
       {std::pair{submit(cancelled, one_step), 75}, {submit(plain, {"--seed=1"}), 2}, {submit(plain, {}), 0}}) {
    expect(result, status);
    EXPECT_EQ(result.out, "");
  }
}

}  // namespace
}  // namespace quell::runs
