#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "base/read_file.h"
#include "io/audio_writer.h"
#include "io/output_file.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Runs the recipes with the binaries under test, on a few files in each corpus's layout.
class CorpusRecipe : public testing::Test {
 protected:
  void SetUp() override {
    const char* source = std::getenv("QUELL_SOURCE");
    if (source == nullptr) GTEST_SKIP() << "QUELL_SOURCE, which tests/run.sh sets, does not name the source folder";
    recipes = std::filesystem::path(source) / "recipes";
  }

  void write_pair(const std::string& clean_name, const std::string& noisy_name, int rate) {
    const auto clean = synthetic_speech(rate, rate, ++seed_);
    write(clean_name, {rate, clean});
    write(noisy_name, {rate, sum_of(clean, white_noise(rate, 0.03, seed_))});
  }

  void write(const std::string& name, const MonoAudio& audio) {
    Reporter reporter;
    write_mono(folder / "my corpus" / (name + ".wav"), audio, reporter);
  }

  RunResult run_with(const std::string& recipe, std::vector<std::string> words) {
    words.insert(words.begin(), {"env", "VOICEBANK_URL=file://" + (folder / "mirror").string(),
                                 "QUELL_BIN=" + quell_path().parent_path().string(),
                                 "QUELL_WORK=" + (folder / "my work").string(), recipes / recipe / "run.sh"});
    words.emplace_back("--device=cpu");
    return run_process(words);
  }

  RunResult run(const std::string& recipe, const std::string& steps = "20") {
    return run_with(
        recipe, {folder / "my corpus", "--steps", steps, "--width=8", "--depth=1", "--batch=2", "--clip-seconds=0.3"});
  }

  /// For the recipes that compare systems.
  RunResult compare(const std::string& recipe, const std::string& option) {
    for (int i = 0; i < 3; ++i) {
      write(fmt::format("speech/{}", i), {16000, synthetic_speech(24000, 16000, i)});
      write(fmt::format("noise/{}", i), {16000, white_noise(8000, 0.1, i)});
    }
    return run_with(recipe,
                    {"--speech", folder / "my corpus/speech", "--noise", folder / "my corpus/noise", "--snr=0,5",
                     "--test-snr=-5,0", "--jobs=2", "--steps=20", "--hidden=16", "--batch=32", option});
  }

  std::string result_file(const std::string& name) const { return read_file(folder / "my work" / name); }

  ScratchFolder folder;
  std::filesystem::path recipes;

 private:
  int seed_ = 0;
};

TEST_F(CorpusRecipe, VoiceBankHoldsOutTwoSpeakersAndSkipsWhatIsDone) {
  EXPECT_THAT(run("voicebank").err, HasSubstr("--download"));
  for (const std::string name : {"p226_001", "p226_286", "p228_002", "p286_001", "p287_003"})
    write_pair("clean_trainset_28spk_wav/" + name, "noisy_trainset_28spk_wav/" + name, 48000);
  for (const std::string name : {"p232_001", "p257_001"})
    write_pair("clean_testset_wav/" + name, "noisy_testset_wav/" + name, 48000);

  const auto first = run("voicebank");
  ASSERT_EQ(first.status, 0) << first;
  EXPECT_THAT(first.out, AllOf(HasSubstr("STOI"), HasSubstr("gain"), HasSubstr("2 files scored")));
  EXPECT_THAT(result_file("lists/valid-noisy.txt"),
              AllOf(HasSubstr("p286_"), HasSubstr("p287_"), Not(HasSubstr("p22"))));
  EXPECT_THAT(result_file("lists/train-clean.txt"), AllOf(HasSubstr("p226_286"), Not(HasSubstr("/p28"))));
  EXPECT_THAT(result_file("model/report.html"), HasSubstr("best validation loss"));

  const auto second = run("voicebank");
  EXPECT_THAT(second.err, AllOf(HasSubstr("train: already done"), HasSubstr("score-test: already done")));
  EXPECT_EQ(second.out, first.out);

  const auto longer = run("voicebank", "400");
  EXPECT_EQ(longer.status, 0) << longer;
  EXPECT_NE(longer.out, first.out);
  EXPECT_THAT(longer.err, HasSubstr("Resuming"));

  const std::string model = result_file("model/model.safetensors");
  const auto shorter = run("voicebank", "10");
  EXPECT_EQ(shorter.status, 0) << shorter;
  EXPECT_TRUE(result_file("earlier-model/model.safetensors") == model);
}

TEST_F(CorpusRecipe, VoiceBankKeepsNoWebPageAsAZip) {
  write_file(folder / "mirror/clean_trainset_28spk_wav.zip", "<!DOCTYPE html><title>DataShare</title>");
  const auto result = run_with("voicebank", {"--download", folder / "my corpus"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("has the MD5 checksum"));
  EXPECT_TRUE(std::filesystem::is_empty(folder / "my corpus"));
}

TEST_F(CorpusRecipe, DnsMixesItsPairsAndScoresBothTestSets) {
  for (int i = 0; i < 3; ++i) {
    const std::string id = std::to_string(i);
    write("clean/book_" + id, {16000, synthetic_speech(16000, 16000, 10 + i)});
    write("noise/noise_" + id, {16000, white_noise(8000, 0.1, 20 + i)});
    for (const std::string set : {"test_set/synthetic/no_reverb", "test_set/synthetic/with_reverb"})
      write_pair(fmt::format("{}/clean/clean_fileid_{}", set, id), fmt::format("{}/noisy/a_snr5_fileid_{}", set, id),
                 16000);
  }
  const auto result = run("dns");
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(result_file("pairs/train/manifest.csv"), AllOf(HasSubstr("book_1"), Not(HasSubstr("_0.wav"))));
  EXPECT_THAT(result_file("pairs/valid/manifest.csv"), AllOf(HasSubstr("book_0"), HasSubstr("noise_0")));
  EXPECT_THAT(result_file("scores/no_reverb.txt"), HasSubstr("3 files scored"));
  EXPECT_THAT(result_file("scores/with_reverb.txt"), HasSubstr("3 files scored"));
}

TEST_F(CorpusRecipe, TaslpAddsEachTechniqueInTurn) {
  const auto result = compare("taslp2015", "--pretrain-epochs=1");
  ASSERT_EQ(result.status, 0) << result;
  // The noisy speech, nine systems and eight differences.
  EXPECT_THAT(result.out, testing::ContainsRegex("^\\| System.*(\n\\|[^|]+(\\| [-+*0-9.]+ ± [0-9.]+ ){2,3}\\|){18}\n"));
  EXPECT_THAT(result_file("models/plain/model.safetensors"), HasSubstr(R"(pretrain-epochs\":0)"));
  EXPECT_THAT(result_file("models/dropout/model.safetensors"),
              AllOf(HasSubstr(R"(pretrain-epochs\":1)"), HasSubstr(R"(noise-frames\":0)")));
  EXPECT_NE(result_file("enhanced/beta/0_snr-5.wav"), result_file("enhanced/noise-aware/0_snr-5.wav"));
}

TEST_F(CorpusRecipe, InterspeechPrintsItsTableOnlyIfEverySystemWorks) {
  const auto failed = compare("interspeech2015", "--learning-rate=1e20");
  EXPECT_EQ(failed.status, 1) << failed;
  EXPECT_EQ(failed.out, "");
  const auto result = compare("interspeech2015", "--quiet");
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, testing::ContainsRegex("post-processing (\\| [-*0-9.]+ ± [0-9.]+ ){2,3}\\|"));
}

TEST_F(CorpusRecipe, EveryIniFileIsRead) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(recipes)) {
    if (entry.path().extension() != ".ini") continue;
    ++count;
    EXPECT_THAT(run_quell({"train", "--config", entry.path(), "--out", folder / "run"}).err,
                HasSubstr("give either --noisy and --clean"));
  }
  EXPECT_GT(count, 10);
}

TEST_F(CorpusRecipe, DefaultTrainsAllModelsAndTheirTwins) {
  write_pair("speech/a", "noise/a", 16000);
  const auto result =
      run_with("default", {"--all", "--speech", folder / "my corpus/speech", "--noise", folder / "my corpus/noise",
                           "--steps=1", "--width=16", "--depth=1", "--batch=1", "--clip-seconds=0.3"});
  ASSERT_EQ(result.status, 0) << result;
  for (const std::string name : {"studio", "live", "tiny"}) {
    const auto file = [&](const std::string& suffix) {
      return read_file(folder / "my work/models" / (name + suffix + ".safetensors"), 1);
    };
    EXPECT_THAT(file(""), HasSubstr(R"(dereverberate\":true)"));
    EXPECT_THAT(file("-keep-room"), HasSubstr(R"(dereverberate\":false)"));
  }
}

}  // namespace
}  // namespace quell
