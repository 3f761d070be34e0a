#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/read_file.h"
#include "enhance/built_in_model.h"
#include "features/io/audio_writer.h"
#include "tests/support/device_test.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "tests/support/words.h"

namespace quell {
namespace {

using testing::HasSubstr;

class ClipFixture {
 protected:
  ClipFixture() {
    write_synthetic_pairs(folder / "train", 16000, 6, 0);
    write_synthetic_pairs(folder / "valid", 16000, 2, 100);
    write_mono(folder / "noise/short.wav", {44100, white_noise(9000, 0.1, 1)}, silent);
    write_mono(folder / "rooms/room.wav", {16000, white_noise(40, 0.1, 2)}, silent);
  }

  RunResult train(const Words& words, const std::string& out = "run") {
    return run_quell(Words{"train", "--out", folder / out, "--quiet", "--clip-seconds=0.4"} + words);
  }

  std::filesystem::path model(const std::string& out = "run") const { return folder / out / "model.safetensors"; }

  double gain_on_held_out_speech(const std::string& out = "run") {
    const auto [noisy, clean] = synthetic_pair(16000, 999);
    write_mono(folder / "in.wav", {16000, noisy}, silent);
    const RunResult result =
        run_quell({"enhance", folder / "in.wav", folder / "out.wav", "--overwrite", "--model", model(out)});
    EXPECT_EQ(result.status, 0) << result;
    return snr_db(clean, read_mono(folder / "out.wav", silent).samples) - snr_db(clean, noisy);
  }

  ScratchFolder folder;
  Reporter silent;
  const Words band = {"--network=band",       "--width=16",    "--depth=1",     "--batch=4",
                      "--learning-rate=0.01", "--clip-norm=1", "--cooldown=0.5"};
  const Words dense = {"--hidden=64", "--context=3", "--batch=64"};
  const Words mixtures = {"--speech", folder / "train/clean", "--noise", folder / "noise", "--snr=0,10"};
  const Words pairs = {"--noisy", folder / "train/noisy", "--clean", folder / "train/clean"};
  const Words validation = {"--valid-noisy", folder / "valid/noisy", "--valid-clean", folder / "valid/clean",
                            "--valid-every=50"};
};

class TrainOnClips : public ClipFixture, public testing::Test {};
class TrainOnClipsOnDevice : public ClipFixture, public DeviceTest {
 protected:
  const Words device_words = {"--device", GetParam().device, "--precision",
                              precision() == Precision::fp32 ? "fp32" : "bf16"};
};
QUELL_TEST_EVERYWHERE(TrainOnClipsOnDevice);

TEST_P(TrainOnClipsOnDevice, EitherNetworkLearnsFromMixturesAndTheBandNetworkFromPairs) {
  // Most bins of synthetic speech are empty, so under the plain loss a tiny network does best by removing everything.
  const Words careful = band + Words{"--steps=150", "--removed-speech-weight=10"};
  const Words rooms = {"--rooms", folder / "rooms"};
  for (int run = 0; const Words& words : {careful + mixtures + rooms, careful + pairs,
                                          dense + mixtures + Words{"--steps=500", "--clip-norm=1"}}) {
    const std::string out = std::to_string(run++);
    const RunResult result = train(words + validation + device_words, out);
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_GT(gain_on_held_out_speech(out), 4) << out;
    EXPECT_THAT(read_file(folder / out / "log.jsonl"), HasSubstr("valid_loss"));
  }
}

TEST_P(TrainOnClipsOnDevice, TheSameSeedGivesTheSameBytesAtAnyThreadCount) {
  for (const std::string threads : {"1", "3"}) {
    ASSERT_EQ(train(band + mixtures + device_words + Words{"--steps=12", "--threads", threads}, threads).status, 0);
  }
  EXPECT_TRUE(read_file(model("1")) == read_file(model("3")));
}

TEST_F(TrainOnClips, InitTakesTheShapeAndWeightsOfEitherNetwork) {
  for (const auto& [name, network] : {std::pair<std::string, Words>{"band", band}, {"dense", dense}}) {
    ASSERT_EQ(train(network + pairs + Words{"--steps=3"}, name).status, 0);
    const Words again = mixtures + Words{"--init", model(name), "--steps=1", "--batch=4", "--learning-rate=0"};
    const RunResult result = train(again, name + "-again");
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_TRUE(load_model(model(name + "-again")).model.weights == load_model(model(name)).model.weights);
  }
  const RunResult refused = train(mixtures + Words{"--init", model("band"), "--width=24"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("width is 24, but"));
}

TEST_F(TrainOnClips, SilentFilesAreNamedAndAModelRecordsOnlyItsOwnKeys) {
  write_mono(folder / "noise/hush.wav", {16000, std::vector<float>(4000)}, silent);
  const RunResult result = train(band + mixtures + Words{"--steps=1"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("hush.wav is silent"));
  const auto info = nlohmann::json::parse(run_quell({"info", model(), "--json"}).out);
  EXPECT_EQ(
      info["model"],
      nlohmann::json::parse(R"({"network": "band", "rate": 16000, "width": 16, "depth": 1, "band-spacing": "even"})"));
  EXPECT_EQ(info["delay_ms"], 32);
  EXPECT_EQ(info["training"]["snr"], nlohmann::json::array({0, 10}));
  EXPECT_FALSE(info["training"].contains("hidden-dropout"));
}

TEST_F(TrainOnClips, RefusesWrongCalls) {
  write_mono(folder / "hush.wav", {16000, std::vector<float>(4000)}, silent);
  const auto expect_refusal = [&](const Words& words, int status, const std::string& part) {
    const RunResult result = train(band + words);
    EXPECT_EQ(result.status, status) << result;
    EXPECT_THAT(result.err, HasSubstr(part));
  };
  expect_refusal({}, 2, "--speech and --noise");
  expect_refusal(mixtures + pairs, 2, "either");
  expect_refusal(pairs + Words{"--rooms", folder / "rooms"}, 2, "--rooms");
  expect_refusal(mixtures + Words{"--snr=9,3"}, 2, "a lowest and a highest");
  expect_refusal(mixtures + Words{"--network=dense", "--mfcc-weight=1"}, 2, "fixed pairs");
  expect_refusal(mixtures + Words{"--width=20"}, 2, "multiple of 8");
  expect_refusal(mixtures + Words{"--rate=8000"}, 2, "16000 Hz");
  expect_refusal(mixtures + Words{"--batch=16000000"}, 2, "lower batch");
  expect_refusal({"--speech", folder / "hush.wav", "--noise", folder / "noise"}, 1, "nothing but silence");
  EXPECT_FALSE(std::filesystem::exists(folder / "run"));
}

TEST_F(TrainOnClips, BenchCountsEveryFrameOfEveryClip) {
  const RunResult result = run_quell(Words{"bench", "train", "--clip-seconds=0.4", "--corpus-frames=2000"} + band);
  ASSERT_EQ(result.status, 0) << result;
  const auto line = nlohmann::json::parse(result.out);
  EXPECT_NEAR(line.at("step_us").get<double>() * line.at("frames_per_s").get<double>() / 1e6, 4 * 25, 1);
}

TEST_F(TrainOnClips, TheBuiltInModelServesWhereNoneIsNamed) {
  const RunResult enhanced = run_quell({"enhance", folder / "valid/noisy", folder / "enhanced"});
  const RunResult tuned = train(mixtures + Words{"--init=built-in", "--steps=1", "--batch=1"});
  const auto machine = nlohmann::json::parse(run_quell({"info", "--json"}).out);
  EXPECT_EQ(machine.contains("built_in_model"), has_built_in_model());
  for (const RunResult& result : {enhanced, tuned}) {
    EXPECT_EQ(result.status, has_built_in_model() ? 0 : 1) << result;
    EXPECT_EQ(result.err.find("name a model file") == std::string::npos, has_built_in_model());
  }
}

}  // namespace
}  // namespace quell
