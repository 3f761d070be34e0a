#include <fstream>
#include <nlohmann/json.hpp>

#include "base/read_file.h"
#include "io/audio_writer.h"
#include "io/feature_file.h"
#include "io/output_file.h"
#include "tests/support/device_test.h"
#include "tests/support/errors.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/synthetic_pairs.h"
#include "tests/support/words.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class TrainFixture {
 protected:
  TrainFixture() {
    write_synthetic_pairs(folder / "train", 8000, 16, 0);
    write_file(folder / "train.ini", "rate = 8000\nhidden = 64\ncontext = 3\nbatch = 64\nepochs = 2\nlog-every = 10\n");
  }

  RunResult train(const Words& more, const std::string& noisy = "train/noisy",
                  const std::string& clean = "train/clean") {
    const Words words = {"train",        "--config", folder / "train.ini", "--out",  folder / "run", "--noisy",
                         folder / noisy, "--clean",  folder / clean,       "--quiet"};
    return run_quell(words + more);
  }

  void expect_refusal(const RunResult& result, int status, const Words& parts) {
    EXPECT_EQ(result.status, status) << result;
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result;
    for (const std::string& part : parts) EXPECT_THAT(result.err, HasSubstr(part));
    EXPECT_FALSE(fs::exists(folder / "run"));
  }

  void write_pfiles(std::vector<FramePair> pairs) {
    for (const auto& [name, side] : {std::pair{"noisy.pfile", &FramePair::noisy}, {"clean.pfile", &FramePair::clean}}) {
      const auto writer = create_features(folder / name, Framing::standard(8000));
      for (FramePair& pair : pairs) writer->write({pair.name, std::move(pair.*side)});
      writer->commit();
    }
  }

  double gain_on_held_out_speech(const std::string& device) {
    const auto [noisy, clean] = synthetic_pair(8000, 999);
    write_mono(folder / "in.wav", {8000, noisy}, silent);
    const RunResult result =
        run_quell({"enhance", folder / "in.wav", folder / "out.wav", "--model", model, "--device", device});
    EXPECT_EQ(result.status, 0) << result;
    return snr_db(clean, read_mono(folder / "out.wav", silent).samples) - snr_db(clean, noisy);
  }

  ScratchFolder folder;
  fs::path model = folder / "run/model.safetensors";
  Reporter silent;
};

class TrainCommand : public TrainFixture, public testing::Test {};
class TrainOnDevice : public TrainFixture, public DeviceTest {};
QUELL_TEST_IN_FP32(TrainOnDevice);

TEST_P(TrainOnDevice, MakesAModelThatCleansHeldOutSpeech) {
  write_synthetic_pairs(folder / "valid", 8000, 2, 100);
  const RunResult result = train({"--steps", "400", "--device", GetParam().device, "--valid-noisy",
                                  folder / "valid/noisy", "--valid-clean", folder / "valid/clean"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_GT(gain_on_held_out_speech(GetParam().device), 4);

  std::vector<nlohmann::json> lines;
  std::ifstream log(folder / "run/log.jsonl");
  for (std::string line; std::getline(log, line);) lines.push_back(nlohmann::json::parse(line));
  ASSERT_GE(lines.size(), 40);
  EXPECT_EQ(lines.front()["step"], 10);
  EXPECT_EQ(lines.back()["step"], 400);
  EXPECT_LT(lines.back().at("valid_loss"), lines.front().at("loss"));
}

TEST_P(TrainOnDevice, BenchReportsAStepTimeThatFitsItsRate) {
  const RunResult result = run_quell({"bench", "train", "--config", folder / "train.ini", "--batch", "128",
                                      "--corpus-frames", "2000", "--device", GetParam().device});
  ASSERT_EQ(result.status, 0) << result;
  const auto line = nlohmann::json::parse(result.out);
  EXPECT_NEAR(line.at("step_us").get<double>() * line.at("frames_per_s").get<double>() / 1e6, 128, 1);
}

TEST_P(TrainOnDevice, RunningOutOfMemoryLeavesNothing) {
  expect_refusal(train({"--device", GetParam().device, "--hidden", "1000000", "--context", "1", "--frame", "4",
                        "--batch", "16000000"}),
                 1, {"out of memory"});
}

TEST_F(TrainCommand, LearnsFromPfilesAsFromAudio) {
  write_pfiles(synthetic_frame_pairs(Framing::standard(8000), 16, 0));
  ASSERT_EQ(train({"--steps", "400"}, "noisy.pfile", "clean.pfile").status, 0);
  EXPECT_GT(gain_on_held_out_speech("cpu"), 4);
}

TEST_F(TrainCommand, InfoDescribesTheModelAndItsTraining) {
  ASSERT_EQ(train({"--seed", "5"}).status, 0);
  const auto info = nlohmann::json::parse(run_quell({"info", model, "--json"}).out);
  EXPECT_EQ(info["parameters"], 4 * 129 * 64 + 64 + 64 * 129 + 129);
  EXPECT_EQ(info["delay_ms"], 96);
  EXPECT_EQ(info["model"]["hidden"], nlohmann::json::array({64}));
  EXPECT_EQ(info["training"]["seed"], 5);
  EXPECT_THAT(run_quell({"info", model}).out, testing::ContainsRegex("target +mask"));
  EXPECT_THAT(run_quell({"info"}).out, testing::ContainsRegex("cpu +[0-9]+ cores"));
}

TEST_F(TrainCommand, ResamplesAudioAndPassesOverSilentPairs) {
  write_synthetic_pairs(folder / "train", 44100, 1, 50);
  for (const char* side : {"noisy", "clean"}) {
    write_mono(folder / "train" / side / "hush.wav", {8000, std::vector<float>(4000)}, silent);
  }
  const RunResult result = train({});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("hush.wav is silent"));
}

TEST_F(TrainCommand, NeverReplacesAModelWithAnother) {
  ASSERT_EQ(train({}).status, 0);
  const std::string first = read_file(model);
  EXPECT_NE(train({"--seed", "1"}).status, 0);
  EXPECT_TRUE(read_file(model) == first);
}

TEST_F(TrainCommand, NamesTheSettingsThatHaveNoEffect) {
  const RunResult dense = train({"--steps=1", "--width=8", "--snr=0,5", "--timbre-weight=1", "--hidden-dropout=0.1"});
  EXPECT_EQ(dense.status, 0) << dense;
  EXPECT_THAT(dense.err, HasSubstr("no effect with this network and kind of data: timbre-weight, snr, width\n"));
  fs::remove_all(folder / "run");
  EXPECT_EQ(train({"--steps=1", "--hidden-dropout=0.1"}).err, "");
  fs::remove_all(folder / "run");
  const RunResult band = train({"--steps=1", "--network=band", "--rate=16000", "--width=8", "--batch=1"});
  EXPECT_EQ(band.status, 0) << band;
  EXPECT_THAT(band.err, HasSubstr("kind of data: hidden, context\n"));
}

TEST_F(TrainCommand, RefusesWrongCalls) {
  expect_refusal(train({"--hiden", "5"}), 2, {"hiden", "hidden"});
  expect_refusal(train({"--steps", "5", "--epochs", "5"}), 2, {"either steps or epochs"});
  expect_refusal(train({"--lookahead", "3"}), 2, {"lookahead (3)", "context (3)"});
  expect_refusal(train({"--hop", "200"}), 2, {"hop (200)", "frame (256)"});
  expect_refusal(train({"--device", "gpu"}), 2, {"auto, cpu, cuda"});
  expect_refusal(train({"--valid-noisy", folder / "train/noisy"}), 2, {"--valid-clean"});
  expect_refusal(train({"--device", "cuda:4096"}), 1, {"no GPU"});
}

TEST_F(TrainCommand, RefusesMissingUnreadableAndUnpairedAudio) {
  expect_refusal(train({}, "nowhere"), 1, {"nowhere"});
  write_file(folder / "train/noisy/extra.wav", "not audio");
  expect_refusal(train({}), 1, {"extra.wav"});
  write_mono(folder / "train/clean/extra.wav", {8000, synthetic_pair(8000, 1).clean}, silent);
  expect_refusal(train({}), 1, {"noisy/extra.wav"});
  write_mono(folder / "train/noisy/extra.wav", {8000, std::vector<float>(20000, 0.1F)}, silent);
  expect_refusal(train({}), 1, {"noisy/extra.wav", "clean/extra.wav"});
}

TEST_F(TrainCommand, RefusesPfilesThatDoNotFit) {
  std::vector<FramePair> pairs = synthetic_frame_pairs(Framing::standard(8000), 3, 0);
  write_pfiles(pairs);
  expect_refusal(train({"--rate", "16000"}, "noisy.pfile", "clean.pfile"), 1, {"129 values a frame", "257"});
  pairs[1].clean.resize_rows(65);
  write_pfiles(pairs);
  expect_refusal(train({}, "noisy.pfile", "clean.pfile"), 1, {"sentence 1 has 66 frames", "but 65"});
}

}  // namespace
}  // namespace quell
