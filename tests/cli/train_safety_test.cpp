#include <algorithm>

#include "nnet/file/model_file.h"
#include "score/measures/distortion.h"
#include "tests/cli/resume_fixture.h"
#include "tests/support/browser.h"
#include "trainer/data/hold_out.h"

namespace quell::runs {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Not;

constexpr int kRate = 8000;

class SafeTraining : public ResumeFixture, public testing::Test {
 protected:
  /// Writes pairs under `name`, after `change` has had each, and gives the words that name them.
  Words pairs(const std::string& name, const std::function<void(AudioPair&, int)>& change = {}, int count = 12) {
    for (int number = 0; number < count; ++number) {
      AudioPair pair = synthetic_pair(kRate, 7 * number + 1);
      if (change) change(pair, number);
      write_mono(folder / name / fmt::format("noisy/{}.wav", number), {kRate, pair.noisy}, silent);
      write_mono(folder / name / fmt::format("clean/{}.wav", number), {kRate, pair.clean}, silent);
    }
    return {"--noisy", folder / name / "noisy", "--clean", folder / name / "clean"};
  }

  static void delay(std::vector<float>& samples, int count) { std::ranges::rotate(samples, samples.end() - count); }

  RunResult run(const Words& words, const std::string& out) {
    return run_process(call(Words{"--device=cpu", "--threads=1"} + words, out));
  }
  RunResult fine_tune(const Words& words, const std::string& out) {
    if (!fs::exists(folder / "start")) expect(run(pairs("good") + small + Words{"--steps=300"}, "start"), 0);
    return run(Words{"--init", folder / "start/model.safetensors", "--batch=64", "--steps=100"} + words, out);
  }

  double quality(const std::string& out) {
    const auto [noisy, clean] = synthetic_pair(kRate, 999);
    write_mono(folder / "in.wav", {kRate, noisy}, silent);
    expect(run_quell({"enhance", folder / "in.wav", folder / "out.wav", "--overwrite", "--model",
                      folder / out / "model.safetensors"}),
           0);
    return si_sdr(clean, read_mono(folder / "out.wav", silent).samples);
  }

  const Words small = {"--rate=8000", "--hidden=32", "--context=3", "--batch=64"};
  const Words band = {"--width=8", "--depth=1", "--batch=2", "--clip-seconds=0.3"};
};

TEST_F(SafeTraining, AWildRateLeavesTheStartingModel) {
  const Words wild = pairs("good") + Words{"--learning-rate=1"};
  expect(fine_tune(wild + Words{"--hold-out=false"}, "unguarded"), 0, "may be worse");
  ASSERT_LT(quality("unguarded"), quality("start") - 1);

  expect(fine_tune(wild + one_step, "run"), 75);
  expect(fine_tune(wild, "run"), 0, "no step did better");
  EXPECT_EQ(quality("run"), quality("start"));
  expect(fine_tune(wild, "whole"), 0);
  expect_same_as("whole");
  EXPECT_EQ(log_without_times("run").at(0).at("step"), 0);

  expect(fine_tune(pairs("few", {}, 2) + Words{"--learning-rate=1"}, "small"), 0, "validation is on the training data");
  EXPECT_EQ(quality("small"), quality("start"));
}

TEST_F(SafeTraining, AConstantShiftIsMendedAndAVaryingOneRefused) {
  expect(fine_tune(pairs("late", [](AudioPair& pair, int) { delay(pair.noisy, 400); }), "late-run"), 0,
         "50.00 ms behind");
  EXPECT_GE(quality("late-run"), quality("start"));
  expect(fine_tune(pairs("early", [](AudioPair& pair, int) { delay(pair.clean, 80); }), "early-run"), 0,
         "10.00 ms ahead");
  EXPECT_GE(quality("early-run"), quality("start"));
  expect(fine_tune(pairs("varied", [](AudioPair& pair, int number) { delay(pair.noisy, 40 * number); }), "run"), 1,
         "from 0.0 ms in 0 to 55.0 ms in 11");
}

TEST_F(SafeTraining, SwappedAndUnrelatedPairsAreRefusedAndASingleOneIsPassedOver) {
  const Words swapped = pairs("swapped", [](AudioPair& pair, int) {
    std::swap(pair.noisy, pair.clean);
    for (float& sample : pair.clean) sample /= 4;  // The level alone must not decide.
  });
  expect(fine_tune(swapped, "run"), 1, "the sides seem swapped");
  const auto unrelate = [](AudioPair& pair, int number) { pair.noisy = synthetic_pair(kRate, 7 * number + 701).noisy; };
  expect(fine_tune(pairs("unrelated", unrelate), "run"), 1, "are unrelated");
  EXPECT_FALSE(fs::exists(folder / "run"));

  const RunResult result = fine_tune(pairs("mostly",
                                           [&](AudioPair& pair, int number) {
                                             if (number == 3) unrelate(pair, number);
                                             if (number == 4) delay(pair.noisy, 400);
                                             if (number == 5) std::swap(pair.noisy, pair.clean);
                                             if (number == 6)
                                               pair.noisy =
                                                   sum_of(pair.clean, white_noise(std::ssize(pair.clean), 0.15, 1));
                                           }),
                                     "run");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, AllOf(HasSubstr("3.wav does not hold"), HasSubstr("4.wav is 50.0 ms behind"),
                                HasSubstr("5.wav has less noise"), Not(HasSubstr("6.wav"))));
}

TEST_F(SafeTraining, InitInheritsTheLossAndTheMixingButNotTheSchedule) {
  pairs("good");
  const Words mixtures = {"--speech", folder / "good/clean", "--noise", folder / "noise", "--steps=1", "--batch=1"};
  expect(run(mixtures + band +
                 Words{"--timbre-weight=0.25", "--snr-weight=0.5", "--hum-share=0.75", "--learning-rate=0.5",
                       "--noise-weights=2", "--synthetic-rooms=2"},
             "first"),
         0, "Holding out 1 s of the speech");
  expect(run(mixtures + Words{"--init", folder / "first/model.safetensors", "--snr-weight=0.125"}, "run"), 0);
  const SettingTexts training = load_model(folder / "run/model.safetensors").training;
  EXPECT_EQ(training.at("timbre-weight"), "0.25");
  EXPECT_EQ(training.at("hum-share"), "0.75");
  EXPECT_EQ(training.at("snr-weight"), "0.125");
  EXPECT_EQ(training.at("learning-rate"), "0.001");
  EXPECT_FALSE(training.contains("noise-weights"));
  EXPECT_GT(log_without_times("run").at(0).at("valid_stoi"), 0);
}

TEST_F(SafeTraining, ANewBandNetworkGetsMuonUnlessTheCallChooses) {
  const Words data = pairs("good") + Words{"--steps=1"};
  const auto chosen = [&](const Words& words, const std::string& out) {
    expect(run(data + words, out), 0);
    const RunIdentity settings = checkpoint(out).identity;
    return Words{settings.at("optimiser"), settings.at("learning-rate"), settings.at("clip-norm")};
  };
  EXPECT_EQ(chosen(band, "new"), (Words{"muon", "0.005", "1"}));
  EXPECT_EQ(chosen(band + Words{"--learning-rate=0.002"}, "rate"), (Words{"adamw", "0.002", "0"}));
  EXPECT_EQ(chosen(band + Words{"--init", folder / "new/model.safetensors"}, "tuned"), (Words{"adamw", "0.001", "0"}));
  EXPECT_EQ(chosen(small, "dense"), (Words{"adamw", "0.001", "0"}));
}

TEST_F(SafeTraining, ValidationGivesTheMeasuresOfScore) {
  pairs("other", {}, 3);
  const Words words = {"--valid-noisy",        folder / "other/noisy", "--valid-clean",
                       folder / "other/clean", "--steps=40",           "--valid-every=40"};
  for (const auto& [out, network] : {std::pair<std::string, Words>{"dense", small}, {"band", band}}) {
    expect(run(pairs("good") + network + words, out), 0);
    const fs::path enhanced = folder / out / "enhanced";
    expect(run_quell({"enhance", folder / "other/noisy", enhanced, "--model", folder / out / "model.safetensors"}), 0);
    const json scores =
        json::parse(run_quell({"score", "--clean", folder / "other/clean", "--enhanced", enhanced, "--json"}).out);
    EXPECT_NEAR(log_without_times(out).back().at("valid_stoi"), scores.at("stoi"), 1e-3);
    EXPECT_NEAR(log_without_times(out).back().at("valid_si_sdr"), scores.at("si_sdr"), 1e-2);
  }
}

TEST_F(SafeTraining, TheReportAndTheEventsGrowWhileItRuns) {
  BackgroundRun running(call(pairs("good") + small + Words{"--steps=1000000000", "--threads=1", "--quiet"}), {});
  for (int tries = 0; tries < 6000 && !fs::exists(folder / "run/report.html"); ++tries)
    std::this_thread::sleep_for(microseconds(10000));
  fs::copy(folder / "run/report.html", folder / "page.html");
  const std::string events = file("run/events.out.tfevents.quell");
  EXPECT_EQ(running.end_with(SIGTERM), 75);
  // The first record's length, with the checksum that TensorBoard's own writer gives it.
  EXPECT_EQ(events.substr(0, 12), std::string("\x1a\x00\x00\x00\x00\x00\x00\x00\x12\x9b\xd8\x2d", 12));
  EXPECT_THAT(events, AllOf(HasSubstr("valid/stoi"), HasSubstr("example_1/enhanced"), HasSubstr("RIFF")));

  const auto answer = run_in_browser(folder / "page.html", R"(
    const all = (selector) => [...document.querySelectorAll(selector)];
    return { text: document.body.innerText, playable: all("audio").filter((player) => player.duration > 1).length };)");
  if (!answer) GTEST_SKIP() << "no Chromium or Chrome";
  json page = json::parse(*answer);
  EXPECT_EQ(page["errors"], json::array());
  EXPECT_EQ(page["result"]["playable"], 3);
  EXPECT_THAT(page["result"]["text"].get<std::string>(),
              AllOf(HasSubstr("As of step 25 of"), HasSubstr("Validation STOI"), HasSubstr("Validation SI-SDR")));
}

TEST(HoldOut, TakesALittleFromAnyShapeOfCorpusAndTrainingNeverSeesIt) {
  constexpr int kPerSecond = 10;
  for (const auto& [files, seconds, held_seconds] :
       {std::tuple{1000, 3, 90}, {5000, 3, 120}, {1, 3600, 108}, {10, 2, 2}, {4, 2, 0}}) {
    std::vector<std::vector<int>> items(files, std::vector<int>(seconds * kPerSecond));
    for (int next = 0; auto& item : items) std::ranges::generate(item, [&] { return next++; });
    Corpus<std::vector<int>> corpus = corpus_of(items);
    const FileLengths lengths{corpus.lengths, kPerSecond};
    const std::vector<Part> parts = lengths.spare();
    EXPECT_EQ(lengths.seconds_in(parts), held_seconds) << files;

    std::vector<int> uses(files * seconds * kPerSecond);
    for (const auto& [file, range] : parts) {
      for (const int value : scaled_part_of(items[file], range, corpus.lengths[file])) ++uses[value];
    }
    remove_parts(corpus, parts);
    Reporter silent;
    for (int64_t file = 0; file < std::ssize(corpus.lengths); ++file) {
      for (const int value : corpus.read(file, silent)) ++uses[value];
    }
    EXPECT_EQ(std::ranges::count(uses, 1), std::ssize(uses)) << files;
  }
}

}  // namespace
}  // namespace quell::runs
