#include <fstream>

#include "base/random.h"
#include "enhance/built_in_model.h"
#include "io/audio_writer.h"
#include "io/paths.h"
#include "tests/support/errors.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/synthetic_pairs.h"
#include "tests/support/words.h"

namespace quell {
namespace {

class BuiltInModels : public testing::Test {
 protected:
  static constexpr int kRate = 16000;

  BuiltInModels() { write_mono(folder / "in.wav", {kRate, synthetic_pair(kRate, 1).noisy}, silent); }

  std::vector<float> enhanced(const Words& options) {
    const RunResult result =
        run_quell(Words{"enhance", folder / "in.wav", folder / "out.wav", "--overwrite"} + options);
    EXPECT_EQ(result.status, 0) << result;
    return read_mono(folder / "out.wav", silent).samples;
  }

  std::vector<float> piped(const std::string& option) {
    const RunResult result =
        run_process({"bash", "-c", R"(cd "$1"; cat in.wav | "$0" enhance - out.wav --overwrite $2)", quell_path(),
                     folder.path(), option});
    EXPECT_EQ(result.status, 0) << result;
    return read_mono(folder / "out.wav", silent).samples;
  }

  ScratchFolder folder;
  Reporter silent;
};

TEST_F(BuiltInModels, AFileGetsStudioAndAPipeLive) {
  EXPECT_EQ(enhanced({}), enhanced({"--model=studio"}));
  EXPECT_NE(enhanced({}), enhanced({"--model=live"}));
  EXPECT_EQ(piped(""), enhanced({"--model=live"}));
  EXPECT_EQ(enhanced({"--model=built-in"}), enhanced({"--model=live"}));
}

TEST_F(BuiltInModels, KeepRoomTakesTheModelsTwin) {
  EXPECT_EQ(enhanced({"--keep-room"}), enhanced({"--model=studio-keep-room"}));
  EXPECT_EQ(piped("--keep-room"), enhanced({"--model=built-in", "--keep-room"}));
  const RunResult refused =
      run_quell({"enhance", folder / "in.wav", folder / "other.wav", "--model=logmmse", "--keep-room"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, testing::HasSubstr("--keep-room needs a built-in model"));
}

TEST_F(BuiltInModels, OnlyTheTwinsLeaveARoomAlone) {
  // Noise that falls by 60 dB in 0.6 s, after the direct sound.
  std::vector<float> response(kRate / 2);
  Random random(1, RandomUse::synthetic_data);
  for (int i = kRate / 200; i < std::ssize(response); ++i)
    response[i] = static_cast<float>(0.03 * random.normal() * std::pow(10, -5.0 * i / kRate));
  response[0] = 1;
  const std::vector<float> dry = synthetic_speech(4 * kRate, kRate, 1);
  std::vector<float> wet(dry.size());
  for (size_t i = 0; i < wet.size(); ++i) {
    for (size_t lag = 0; lag < std::min(response.size(), i + 1); ++lag) wet[i] += 0.5F * response[lag] * dry[i - lag];
  }
  write_mono(folder / "wet.wav", {kRate, wet}, silent);
  std::filesystem::rename(folder / "wet.wav", folder / "in.wav");
  // The median over quarter seconds, since a model may take one of these tones for an instrument.
  const auto usual_snr = [&](const Words& options) {
    const std::vector<float> output = enhanced(options);
    std::vector<double> snrs;
    for (size_t start = 0; start < wet.size(); start += kRate / 4)
      snrs.push_back(snr_db(std::span(wet).subspan(start, kRate / 4), std::span(output).subspan(start, kRate / 4)));
    std::ranges::sort(snrs);
    return snrs[snrs.size() / 2];
  };
  for (const std::string model : {"--model=studio", "--model=live", "--model=tiny"}) {
    EXPECT_GT(usual_snr({model, "--keep-room"}), 25) << model;
    EXPECT_LT(usual_snr({model}), 15) << model;
  }
}

TEST_F(BuiltInModels, AnExportedOneSoundsTheSame) {
  ASSERT_EQ(run_quell({"export", folder / "copy.safetensors", "--model=tiny"}).status, 0);
  EXPECT_EQ(enhanced({"--model", folder / "copy.safetensors"}), enhanced({"--model=tiny"}));
}

TEST_F(BuiltInModels, ARerunKnowsOneByItsWeightsAndNotByItsName) {
  std::filesystem::create_directory(folder / "in");
  std::filesystem::rename(folder / "in.wav", folder / "in/in.wav");
  const auto rerun = [&](const std::string& model) {
    const RunResult result =
        run_process({"bash", "-c", R"(cd "$1"; "$0" enhance in out --model )" + model, quell_path(), folder.path()});
    EXPECT_EQ(result.status, 0) << result;
    return state_of(folder / "out/in.wav");
  };
  const std::string first = rerun("tiny");
  std::ofstream(folder / "copy.safetensors", std::ios::binary) << encode_model(open_model("tiny").model);
  EXPECT_EQ(rerun("copy.safetensors"), first);
  EXPECT_EQ(rerun("<(cat copy.safetensors)"), first);  // A pipe can be read only once.
  EXPECT_NE(rerun("tiny-keep-room"), first);
}

}  // namespace
}  // namespace quell
