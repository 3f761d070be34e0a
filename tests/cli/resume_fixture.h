#pragma once

#include <gmock/gmock.h>
#include <spawn.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/read_file.h"
#include "io/audio_writer.h"
#include "io/output_file.h"
#include "tests/support/device_test.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "tests/support/words.h"
#include "trainer/run/checkpoint.h"

namespace quell::runs {

namespace fs = std::filesystem;
using std::chrono::microseconds;
using testing::HasSubstr;

/// A run that goes on while the test acts on it.
class BackgroundRun {
 public:
  BackgroundRun(Words words, fs::path log) : log_(std::move(log)) {
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    if (posix_spawnp(&child_, argv[0], nullptr, nullptr, argv.data(), environ) != 0)
      throw Error("{} does not start", words[0]);
  }
  ~BackgroundRun() { end_with(SIGKILL); }

  int64_t lines() const { return fs::exists(log_) ? std::ranges::count(read_file(log_), '\n') : 0; }

  /// Or for the run to end.
  void wait_for_lines(int64_t count) {
    while (lines() < count && !has_ended(WNOHANG)) std::this_thread::sleep_for(microseconds(200));
  }

  /// Gives the status as `run_process` does. The signal 0 only waits.
  int end_with(int signal) {
    if (!status_) kill(child_, signal);
    has_ended(0);
    return status_.value_or(-1);
  }

 private:
  bool has_ended(int options) {
    if (int status = 0; !status_ && waitpid(child_, &status, options) == child_) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return status_.has_value();
  }

  fs::path log_;
  pid_t child_ = 0;
  std::optional<int> status_;
};

class ResumeFixture {
 protected:
  ResumeFixture() {
    write_synthetic_pairs(folder / "train", 16000, 4, 0);
    write_synthetic_pairs(folder / "valid", 16000, 1, 100);
    write_mono(folder / "noise/white.wav", {16000, white_noise(9000, 0.1, 1)}, silent);
    write_file(folder / "dense.ini",
               "rate = 8000\nhidden = 24\ncontext = 3\nbatch = 16\nhidden-dropout = 0.1\nlog-every = 2\nsteps = 40\n"
               "device = cpu\nthreads = 1\nnoisy = " +
                   (folder / "train/noisy").string() + "\nclean = " + (folder / "train/clean").string() + "\n");
  }

  Words call(const Words& words, const std::string& out = "run") const {
    return Words{quell_path(), "train", "--out", folder / out} + words;
  }
  RunResult train(const Words& more = {}, const std::string& out = "run") {
    return run_process(call(dense + more, out));
  }
  BackgroundRun start(const Words& words) { return {call(words + Words{"--quiet"}), folder / "run/log.jsonl"}; }

  std::string file(const std::string& name) const { return read_file(folder / name); }
  Checkpoint checkpoint(const std::string& out = "run") const {
    return load_checkpoint(folder / out / "checkpoint.safetensors");
  }

  std::vector<nlohmann::json> log_without_times(const std::string& out) const {
    std::vector<nlohmann::json> entries;
    double seconds = 0;
    for (const std::string& line : read_lines(folder / out / "log.jsonl")) {
      if (line.empty()) continue;
      nlohmann::json& entry = entries.emplace_back(nlohmann::json::parse(line));
      EXPECT_LE(std::exchange(seconds, entry.at("seconds").get<double>()), entry.at("seconds").get<double>());
      entry.erase("seconds");
      entry.erase("frames_per_s");
    }
    return entries;
  }

  void expect_same_as(const std::string& out) const {
    EXPECT_TRUE(file("run/model.safetensors") == file(out + "/model.safetensors"));
    EXPECT_TRUE(checkpoint().state.weights == checkpoint(out).state.weights);
    EXPECT_TRUE(checkpoint().state.optimiser == checkpoint(out).state.optimiser);
    EXPECT_EQ(log_without_times("run"), log_without_times(out));
    EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder / "run")),
              std::ranges::distance(fs::directory_iterator(folder / out)));
  }

  static void expect(const RunResult& result, int status, const std::string& part = {}) {
    EXPECT_EQ(result.status, status) << result;
    EXPECT_THAT(result.err, HasSubstr(part));
  }

  ScratchFolder folder;
  Reporter silent;
  const Words dense = {"--config", folder / "dense.ini"};
  const Words validation = {"--valid-noisy", folder / "valid/noisy", "--valid-clean", folder / "valid/clean",
                            "--valid-every=10"};
  const Words one_step = {"--time-limit=0"};
};

}  // namespace quell::runs
