#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/read_file.h"
#include "enhance/built_in_model.h"
#include "io/audio_writer.h"
#include "io/output_file.h"
#include "nnet/layers/layers.h"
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
                                          dense + mixtures + Words{"--steps=1500", "--clip-norm=1"}}) {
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
  EXPECT_EQ(info["model"], nlohmann::json::parse(R"({"network": "band", "rate": 16000, "frame": 512, "width": 16,
      "depth": 1, "block": "recurrence band-gate", "features": "plain", "band-spacing": "graded", "int8": false,
      "band-sizes": [2, 2, 2, 2, 2, 2, 4, 4, 4, 4, 4, 4, 4, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16]})"));
  // The first and the last layer, the recurrence with its taps and scan, and the band gate with its mix.
  EXPECT_EQ(info["multiply_adds_per_s"], 28 * 16 * (64 + 32 + 4 * 16 + 3 + 1 + 3 * 16 + 28) * 16000 / 256);
  EXPECT_EQ(info["training"]["faint-share"], 0);
  EXPECT_EQ(info["delay_ms"], 32);
  EXPECT_EQ(info["training"]["snr"], nlohmann::json::array({0, 10}));
  EXPECT_FALSE(info["training"].contains("hidden-dropout"));
}

TEST_F(TrainOnClips, TheNetworkIsABandOneAtTheSpeechsRateUnlessAKeyIsForTheDenseOne) {
  write_mono(folder / "studio/take.wav", {96000, synthetic_speech(96000, 96000, 1)}, silent);
  const auto trained = [&](const Words& words, const std::string& out) {
    const RunResult result = train(words + Words{"--steps=1", "--batch=1"}, out);
    EXPECT_EQ(result.status, 0) << result;
    return load_model(model(out)).model.config;
  };
  const ModelConfig usual = trained(pairs, "usual");
  EXPECT_TRUE(usual.network == NetworkKind::band && usual.rate == 16000);
  EXPECT_EQ(trained({"--speech", folder / "studio", "--noise", folder / "noise"}, "high").rate, 48000);
  EXPECT_EQ(trained(mixtures + Words{"--rate=48000"}, "raised").rate, 48000);
  EXPECT_TRUE(trained(pairs + Words{"--context=3"}, "dense").network == NetworkKind::dense);
}

TEST_F(TrainOnClips, RecordingsInsideAnArkAreAudioToTheChoiceOfNetworkAndRate) {
  write_mono(folder / "take.wav", {24000, synthetic_speech(24000, 24000, 1)}, silent);
  write_file(folder / "wav.ark", "a " + read_file(folder / "take.wav"));
  write_file(folder / "wav.scp", "a wav.ark:2\n");
  const RunResult result =
      train({"--noisy", folder / "wav.scp", "--clean", folder / "wav.scp", "--steps=1", "--batch=1"});
  ASSERT_EQ(result.status, 0) << result;
  const ModelConfig config = load_model(model()).model.config;
  EXPECT_TRUE(config.network == NetworkKind::band);
  EXPECT_EQ(config.rate, 24000);
}

TEST_P(TrainOnClipsOnDevice, AnyOrderOfLayersAtAnyWidthResumesToTheSameBytesAndStreamsIfCausal) {
  const std::vector<std::string> layers = layer_names();
  for (uint64_t seed = 0; seed < 5; ++seed) {
    Random random(seed, RandomUse::synthetic_data);
    std::string block;
    for (int64_t count = 1 + random.below(4); count > 0; --count)
      block += layers[random.below(std::ssize(layers))] + " ";
    const Words words = mixtures + device_words +
                        Words{"--block",   block,       "--width",          std::to_string(8 + 8 * random.below(5)),
                              "--depth=2", "--batch=2", "--optimiser=muon", "--synthetic-rooms=2"};
    SCOPED_TRACE(block);
    const std::string whole = fmt::format("whole{}", seed), resumed = fmt::format("resumed{}", seed);
    ASSERT_EQ(train(words + Words{"--steps=4"}, whole).status, 0);
    ASSERT_EQ(train(words + Words{"--steps=2"}, resumed).status, 0);
    // The run has the settings that this call leaves out.
    ASSERT_EQ(train(mixtures + device_words + Words{"--steps=4"}, resumed).status, 0);
    EXPECT_TRUE(read_file(model(resumed)) == read_file(model(whole)));

    const std::filesystem::path noisy = std::filesystem::directory_iterator(folder / "valid/noisy")->path();
    EXPECT_EQ(run_quell({"enhance", noisy, folder / (whole + ".wav"), "--model", model(whole)}).status, 0);
    const bool is_causal = block.find("backward") == std::string::npos;
    for (const RunResult& result : {run_quell({"enhance", "-", "-", "--model", model(whole)}, noisy),
                                    run_quell({"export", folder / (whole + ".onnx"), "--model", model(whole)})}) {
      EXPECT_EQ(result.status, is_causal ? 0 : 2) << result.err;
      EXPECT_EQ(result.err.find("look ahead") == std::string::npos, is_causal) << result.err;
    }
  }
}

TEST_F(TrainOnClips, TheNewLayerOfTheManualLearnsStreamsAndExports) {
  const std::string program = quell_path().replace_filename("quell_with_new_layer");
  const Words words = Words{"train",
                            "--out",
                            folder / "run",
                            "--clip-seconds=0.4",
                            "--block=feed-forward",
                            "--steps=150",
                            "--removed-speech-weight=10"} +
                      band + pairs;
  EXPECT_EQ(run_quell(words).status, 2);
  const RunResult result = run_process(Words{program} + words);
  ASSERT_EQ(result.status, 0) << result;
  const auto [noisy, clean] = synthetic_pair(16000, 999);
  write_mono(folder / "in.wav", {16000, noisy}, silent);
  EXPECT_EQ(run_process({program, "enhance", "-", folder / "out.wav", "--model", model()}, folder / "in.wav").status,
            0);
  EXPECT_GT(snr_db(clean, read_mono(folder / "out.wav", silent).samples) - snr_db(clean, noisy), 4);
  EXPECT_EQ(run_process({program, "export", folder / "run.onnx", "--model", model()}).status, 0);
  if (const char* source = std::getenv("QUELL_SOURCE")) {
    const std::filesystem::path root = source;
    EXPECT_THAT(read_file(root / "docs/new-layer.md"), HasSubstr(read_file(root / "tests/new_layer/feed_forward.cpp")));
  }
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
  expect_refusal(mixtures + Words{"--rate=96000"}, 2, "at most 48000 Hz");
  expect_refusal(mixtures + Words{"--block=recurrence attention"}, 2, "unknown layer \"attention\"");
  expect_refusal(mixtures + Words{"--band-sizes=16,16"}, 2, "band-sizes add up to 32");
  expect_refusal(mixtures + Words{"--frame=16"}, 2, "too short");
  expect_refusal(mixtures + Words{"--noise-weights=1,2"}, 2, "noise-weights has 2 numbers");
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

TEST_F(TrainOnClips, StartsFromABuiltInModel) {
  for (const std::string name : {"built-in", "tiny"}) {
    const RunResult result = train(mixtures + Words{"--init=" + name, "--steps=1", "--batch=1"}, name);
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_EQ(load_model(folder / name / "model.safetensors").model.config.band.width, name == "tiny" ? 32 : 64);
  }
}

}  // namespace
}  // namespace quell
