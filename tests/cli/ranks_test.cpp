#include <sys/stat.h>

#include "base/stopwatch.h"
#include "tests/cli/resume_fixture.h"

namespace quell::runs {
namespace {

class OnRanks : public ResumeFixture, public DeviceTest {
 protected:
  OnRanks() { write_synthetic_pairs(folder / "many", 16000, 40, 0); }

  /// The ranks share one card, which only MPI allows.
  Words on_device(const std::string& sums = "mpi") const {
    return {"--device", GetParam().device, "--precision=fp32", "--threads=1", "--sums", sums};
  }

  void expect_losses_of(const std::string& expected_out, const std::string& out, size_t count) const {
    const auto expected = log_without_times(expected_out);
    const auto found = log_without_times(out);
    ASSERT_EQ(expected.size(), count);
    ASSERT_EQ(found.size(), count);
    for (size_t line = 0; line < count; ++line) {
      for (const char* key : {"loss", "valid_loss"}) {
        EXPECT_NEAR(found[line].value(key, 1.0) / expected[line].value(key, 1.0), 1, 1e-4) << out << found[line];
      }
    }
  }

  void expect_ranks_to_give_the_losses_of_one(const Words& network) {
    const Words words = network + validation + Words{"--steps=50", "--log-every=1"};
    expect(run_process(call(words + on_device("auto"), "one")), 0);
    const bool is_cpu = GetParam().device == "cpu";
    for (const int ranks : is_cpu ? std::vector{2, 4} : std::vector{2}) {
      const std::string out = std::to_string(ranks);
      expect(run_process(mpirun(ranks) + call(words + on_device(), out)), 0, "as one of " + out + " ranks");
      expect_losses_of("one", out, 50);
    }
    if (is_cpu) return;
    expect(run_process(call(words + on_device("nccl"), "nccl")), 0);
    expect_losses_of("one", "nccl", 50);
  }

  /// Each rank leaves its process's number in a file.
  BackgroundRun start_ranks(int ranks, const Words& words) {
    const Words noted = {"sh", "-c", R"(echo $$ > "$0$OMPI_COMM_WORLD_RANK"; exec "$@")", folder / "pid"};
    return {mpirun(ranks) + noted + call(words + Words{"--quiet"}), folder / "run/log.jsonl"};
  }
  pid_t pid_of(int rank) const { return std::stoi(file("pid" + std::to_string(rank))); }

  const Words many_pairs = {"--noisy", folder / "many/noisy", "--clean", folder / "many/clean"};
  const Words mixtures = {"--speech", folder / "many/clean", "--noise", folder / "many/noisy", "--clip-seconds=0.1"};
  const Words band = {"--network=band", "--width=16", "--depth=1", "--batch=4", "--optimiser=adamw", "--clip-norm=1"};
};
QUELL_TEST_IN_FP32(OnRanks);

TEST_P(OnRanks, ADenseNetworkWithDropoutLearnsAsOnOne) { expect_ranks_to_give_the_losses_of_one(dense); }

TEST_P(OnRanks, MuonLearnsAsOnOne) { expect_ranks_to_give_the_losses_of_one(dense + Words{"--optimiser=muon"}); }

TEST_P(OnRanks, PretrainingFromASmallPoolLearnsAsOnOne) {
  expect_ranks_to_give_the_losses_of_one(
      dense + many_pairs +
      Words{"--batch=64", "--activation=sigmoid", "--pretrain-epochs=1", "--pool-mb=2.4", "--pool-passes=1"});
}

TEST_P(OnRanks, ADenseNetworkOnMixturesLearnsAsOnOne) {
  expect_ranks_to_give_the_losses_of_one(mixtures + Words{"--rate=8000", "--hidden=24", "--context=3", "--batch=128",
                                                          "--clip-seconds=1", "--pool-mb=1.2"});
}

TEST_P(OnRanks, ABandNetworkOnMixturesFromASmallPoolLearnsAsOnOne) {
  expect_ranks_to_give_the_losses_of_one(band + mixtures + Words{"--pool-mb=2.4", "--pool-passes=1"});
}

TEST_P(OnRanks, ABandNetworkOnPairsFromASmallPoolLearnsAsOnOne) {
  expect_ranks_to_give_the_losses_of_one(band + many_pairs +
                                         Words{"--clip-seconds=0.2", "--pool-mb=2.4", "--pool-passes=1"});
}

TEST_P(OnRanks, WhenOneDiesAllStopAndTheRunGoesOnWithAnotherCount) {
  // The runs differ in length, which would otherwise decide when shards change and when they validate.
  const Words words = dense + many_pairs + on_device() +
                      Words{"--pool-mb=2.4", "--pool-passes=10", "--hold-out=false", "--checkpoint-every=4"};
  BackgroundRun run = start_ranks(4, words + Words{"--epochs=1000000"});
  run.wait_for_lines(5);
  const Stopwatch watch;
  ASSERT_EQ(kill(pid_of(2), SIGKILL), 0);
  EXPECT_NE(run.end_with(0), 0);
  EXPECT_LT(watch.seconds(), 30);

  const Words endless = words + Words{"--epochs=1000000"};
  const int64_t killed_at = checkpoint().state.steps_done;
  EXPECT_GE(killed_at, 8);
  expect(run_process(mpirun(2) + call(endless + one_step)), 75, fmt::format("Resuming after step {}", killed_at));
  expect(run_process(call(endless + one_step)), 75, fmt::format("Stopped after step {} ", killed_at + 2));
  expect(run_process(call(words + Words{fmt::format("--steps={}", killed_at + 2)}, "one")), 0);
  expect_losses_of("one", "run", killed_at / 2 + 1);
}

TEST_P(OnRanks, ASignalToOneStopsAllAtOneStepAndResumingChangesNoByte) {
  const Words words = dense + on_device() + Words{"--epochs=1000000"};
  BackgroundRun run = start_ranks(2, words);
  run.wait_for_lines(2);
  ASSERT_EQ(kill(pid_of(1), SIGUSR1), 0);
  EXPECT_EQ(run.end_with(0), 75);
  expect(run_process(mpirun(2) + call(words + one_step)), 75);
  const TrainerState state = checkpoint().state;
  expect(
      run_process(mpirun(2) + call(dense + on_device() + Words{fmt::format("--steps={}", state.steps_done)}, "whole")),
      0);
  EXPECT_TRUE(checkpoint("whole").state.weights == state.weights);
}

TEST_P(OnRanks, APipeInTheCorpusIsRefused) {
  ASSERT_EQ(mkfifo((folder / "many/noisy/pipe.wav").c_str(), 0600), 0);
  expect(run_process(Words{"timeout", "60"} + mpirun(2) + call(band + mixtures + on_device() + Words{"--steps=2"})), 1,
         "pipe.wav: is a pipe");
}

TEST_P(OnRanks, ProcessesWithTheirOwnFoldersOrWithoutMpiRunAlone) {
  const Words words = dense + on_device();
  const auto launch = [&](int ranks, const std::string& suffix) {
    const Words own_folder = {"sh", "-c", R"(exec "$@" --out "$0)" + suffix + '"', folder / "sweep"};
    return run_process(mpirun(ranks) + own_folder + Words{quell_path(), "train"} + words);
  };
  expect(launch(3, "$((OMPI_COMM_WORLD_RANK / 2))"), 2, "the same --out");
  expect(launch(2, "$OMPI_COMM_WORLD_RANK"), 0, "on its own");
  expect(run_process(Words{"env", "SLURM_STEP_NUM_TASKS=4"} + call(words)), 0, "on its own");
  for (const char* out : {"sweep0", "sweep1"}) expect_same_as(out);
}

TEST_P(OnRanks, ARefusalEndsAllWithItsStatus) {
  const Words words = dense + on_device();
  expect(run_process(mpirun(3) + call(words)), 2, "a batch of 16 cannot be shared equally by 3 ranks");
  expect(run_process(call(words + one_step)), 75);
  expect(run_process(mpirun(2) + call(words + Words{"--seed=5"})), 2, "seed was 0");
  expect(train({"--sums=nccl"}, "other"), 2, "needs a GPU");
}

}  // namespace
}  // namespace quell::runs
