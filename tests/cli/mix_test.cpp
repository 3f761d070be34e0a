#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/read_file.h"
#include "base/text.h"
#include "io/audio_writer.h"
#include "io/output_file.h"
#include "io/pairing.h"
#include "io/sources.h"
#include "tests/support/errors.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "trainer/mixing/mixture.h"

namespace quell {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> names_in(const std::filesystem::path& source) {
  std::vector<std::string> names;
  for (const auto& file : list_source(source)) names.push_back(file.name);
  return names;
}

class Sources : public testing::Test {
 protected:
  void touch(std::initializer_list<const char*> names) {
    for (const char* name : names) write_file(folder / name, "");
  }

  ScratchFolder folder;
};

TEST_F(Sources, SearchFoldersForVisibleAudio) {
  touch({"a/z.WAV", "a/sub/é 1.2.flac", "a/._z.wav", "a/.git/x.wav", "a/notes.txt", "b/linked.wav"});
  std::filesystem::create_directory_symlink(folder / "b", folder / "a/link");
  std::filesystem::create_directory_symlink(folder / "a", folder / "a/loop");
  EXPECT_THAT(names_in(folder / "a/"), ElementsAre("link/linked", "sub/é 1.2", "z"));
  EXPECT_THAT(names_in(folder / "a/z.WAV"), ElementsAre("z"));
  EXPECT_THAT([&] { list_source(folder / "none"); }, fails_with<FileError>("none", "No such file"));
  EXPECT_THAT([&] { list_source(folder / "a/notes.txt"); }, fails_with<FileError>("holds no audio"));
}

TEST_F(Sources, ReadListsAsPeopleSaveThem) {
  touch({"a/s1/x.wav", "a/s2/é x.wav"});
  write_file(folder / "list", "\xEF\xBB\xBF# all\r\n\r\n" + (folder / "a/s1/x.wav").string() + " \r\n\"a/s2/é x.wav\"");
  EXPECT_THAT(names_in(folder / "list"), ElementsAre("s1/x", "s2/é x"));
  write_file(folder / "wav.scp", "utt.2\ta/s2/é x.wav\nutt.1  a/s1/x.wav\n");
  EXPECT_THAT(names_in(folder / "wav.scp"), ElementsAre("utt.1", "utt.2"));
  EXPECT_EQ(list_source(folder / "wav.scp", Content::audio_or_features).size(), 2);

  write_file(folder / "wav.scp", "\nutt sox a/s1/x.wav -t wav - |\n");
  EXPECT_THAT([&] { list_source(folder / "wav.scp"); }, fails_with<FileError>("line 2", "never runs"));
  write_file(folder / "list", "a/gone.wav\n");
  EXPECT_THAT([&] { list_source(folder / "list"); }, fails_with<FileError>("line 1", "a/gone.wav"));
}

TEST_F(Sources, ALineThatCouldMeanTwoFilesIsAnError) {
  touch({"intro.wav", "take 1.wav", "1.wav", "2.wav", "sub/intro.wav"});
  write_file(folder / "list", "intro.wav\ntake 1.wav\ntake 2.wav\n");
  EXPECT_THAT([&] { list_source(folder / "list"); }, fails_with("line 3", "take 2.wav"));
  write_file(folder / "list", "take 1.wav\n");
  EXPECT_THAT([&] { list_source(folder / "list"); }, fails_with("could name"));
  write_file(folder / "sub/list", "intro.wav\n");
  const RunResult result = run_process({"env", "-C", folder.path(), quell_path(), "features", "sub/list", "x.ark"});
  EXPECT_THAT(result.err, HasSubstr("line 1: intro.wav could mean"));
}

TEST_F(Sources, ReadKaldiDataFolders) {
  Reporter silent;
  write_mono(folder / "my audio/a.wav", {8000, white_noise(8000, 0.1, 1)}, silent);
  const std::string wav = read_file(folder / "my audio/a.wav");
  write_file(folder / "wav.ark", "b " + wav + "c " + wav);
  write_file(folder / "wav.scp", fmt::format("a \"my audio/a.wav\"\nb wav.ark:2\nc ~/wav.ark:{}\n", wav.size() + 4));
  write_file(folder / "segments", "a1 a 0.25 0.5\r\nb1 b 0.25 0.5\nc1 c 0.25 0.5\nd b 0 -1\n");
  const auto features = [&](const std::string& in, const std::string& out) {
    const RunResult result = run_process({"env", "HOME=" + folder.path().string(), quell_path(), "features",
                                          folder / in, folder / out, "--each=npy", "--quiet"});
    return result.err;
  };
  const auto all = read_mono(folder / "my audio/a.wav", silent).samples;
  write_mono(folder / "my audio/part.wav", {8000, {all.begin() + 2000, all.begin() + 4000}}, silent);
  ASSERT_EQ(features("wav.scp", "listed") + features("my audio", "direct"), "");
  for (const std::string name : {"a1", "b1", "c1", "d"})
    EXPECT_TRUE(read_file(folder / "listed" / (name + ".npy")) ==
                read_file(folder / "direct" / (name == "d" ? "a.npy" : "part.npy")))
        << name;
  write_file(folder / "segments", "a1 z 0 1\n");
  EXPECT_THAT(features("wav.scp", "listed"), HasSubstr("segments: line 1: wav.scp has no recording z"));
  write_file(folder / "feats.scp", "\n");
  EXPECT_THAT(features("feats.scp", "listed"), HasSubstr("feats.scp: is empty"));
}

TEST_F(Sources, PairByNameOrFileId) {
  touch({"n/a.wav", "n/book_snr3_fileid_1.wav", "n/x_fileid_11.wav", "c/a.flac", "c/clean_fileid_1.wav",
         "c/clean_fileid_11.wav"});
  const auto pairs = pair_sources(folder / "n", folder / "c");
  ASSERT_EQ(pairs.size(), 3);
  EXPECT_EQ(pairs[0].second, folder / "c/a.flac");
  EXPECT_EQ(pairs[1].second, folder / "c/clean_fileid_1.wav");
  EXPECT_EQ(pair_sources(folder / "n/a.wav", folder / "c/clean_fileid_1.wav").size(), 1);

  EXPECT_EQ(common_length(pairs[0], 17000, 16000, 16000), 16000);
  EXPECT_THAT([&] { common_length(pairs[0], 24000, 16000, 16000); }, fails_with("a.wav", "a.flac", "1.50", "1.00"));
  touch({"n/lone.wav", "c/other.wav"});
  EXPECT_THAT([&] { pair_sources(folder / "n", folder / "c"); }, fails_with("2 files", "lone.wav", "other.wav"));
  touch({"n/a.flac"});
  EXPECT_THAT([&] { pair_sources(folder / "n", folder / "c"); }, fails_with("n/a.flac", "n/a.wav"));
}

/// The rule of docs/mixing.md, written apart from the product's.
double measured_snr(const std::vector<float>& clean, const std::vector<float>& noisy, int rate) {
  const size_t frame = rate / 50;
  std::vector<double> speech(clean.size() / frame + 1), noise(speech.size());
  for (size_t i = 0; i < clean.size(); ++i) {
    speech[i / frame] += std::pow(clean[i], 2);
    noise[i / frame] += std::pow(noisy[i] - clean[i], 2);
  }
  const double threshold = std::ranges::max(speech) / 1000;
  double speech_sum = 0, noise_sum = 0;
  for (size_t t = 0; t < speech.size(); ++t) {
    if (speech[t] < threshold) continue;
    speech_sum += speech[t];
    noise_sum += noise[t];
  }
  return 10 * std::log10(speech_sum / noise_sum);
}

TEST(Mixture, HasTheSnrAskedForAndNeverClips) {
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed, RandomUse::synthetic_data);
    const auto speech = synthetic_speech(2000 + random.below(8000), 8000, seed);
    auto noise = white_noise(100 + random.below(300), 0.1, seed);
    if (seed % 2 == 0) noise.resize(200000);  // Nearly all digital silence.
    const double snr = random.uniform(-20, 30);
    const MixSignal stored_speech(speech), stored_noise(noise);
    Mixture mixture(stored_speech, stored_noise, 8000, random);
    mixture.set_levels(snr, random.uniform(0.2, 8));
    std::vector<float> clean, noisy;
    mixture.for_each_block([&](std::span<const float> clean_block, std::span<const float> noisy_block) {
      clean.insert(clean.end(), clean_block.begin(), clean_block.end());
      noisy.insert(noisy.end(), noisy_block.begin(), noisy_block.end());
    });
    EXPECT_NEAR(measured_snr(clean, noisy, 8000), snr, 0.01) << seed;
    EXPECT_LT(std::ranges::max(noisy), 1) << seed;
    EXPECT_GT(std::ranges::min(noisy), -1) << seed;
  }
}

class Mix : public testing::Test {
 protected:
  Mix() {
    write_mono(folder / "speech/a.flac", {16000, synthetic_speech(16000, 16000, 1)}, reporter);
    write_mono(folder / "speech/sub/b.wav", {8000, synthetic_speech(9000, 8000, 2)}, reporter);
    write_mono(folder / "speech/mute.wav", {16000, std::vector<float>(100)}, reporter);
    write_mono(folder / "noise/short.wav", {44100, white_noise(9000, 0.1, 3)}, reporter);
    write_mono(folder / "noise/long.wav", {16000, white_noise(50000, 0.1, 4)}, reporter);
    write_mono(folder / "noise/zero.wav", {16000, std::vector<float>(100)}, reporter);
  }

  RunResult mix(const std::string& out, std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"mix", "--speech", folder / "speech", "--noise", folder / "noise", "--snr=-15,2.5",
                               "--out", folder / out});
    return run_quell(more);
  }

  /// Into "out", from a shell that has run `commands` first.
  RunResult mix_after(const std::string& commands) {
    return run_process({"bash", "-c", commands + R"(; exec env --default-signal "$@")", "bash", quell_path(), "mix",
                        "--speech", folder / "speech", "--noise", folder / "noise", "--snr=0", "--out",
                        folder / "out"});
  }

  ScratchFolder folder;
  Reporter reporter;
};

TEST_F(Mix, WritesAManifestThatReproducesEachFile) {
  const auto result = mix("out", {"--gain=-12,-3"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("mute.wav: is silent"), HasSubstr("zero.wav: is silent")));
  EXPECT_THAT(names_in(folder / "out/noisy"), ElementsAre("a_snr-15", "a_snr2.5", "sub/b_snr-15", "sub/b_snr2.5"));

  const auto lines = read_lines(folder / "out/manifest.csv");
  ASSERT_EQ(lines[0], "file,speech,noise,snr,rate,noise_offset,speech_gain,noise_gain,speech_dc,noise_dc");
  for (int row = 1; row <= 4; ++row) {
    const auto fields = split(lines.at(row), ',');
    const auto number = [&](int column) { return to_number<double>(fields[column]).value(); };
    const int rate = static_cast<int>(number(4));
    auto clean = read_mono(fields[1], reporter, rate).samples;
    const auto noise = read_mono(fields[2], reporter, rate).samples;
    auto noisy = clean;
    for (size_t i = 0; i < clean.size(); ++i) {
      clean[i] = std::rint(number(6) * clean[i] * 32768) / 32768;
      const float added = noise[(static_cast<size_t>(number(5)) + i) % noise.size()];
      noisy[i] = std::rint((clean[i] + number(7) * added) * 32768) / 32768;
    }
    EXPECT_EQ(max_difference(read_mono(folder / "out/clean" / fields[0], reporter).samples, clean), 0);
    EXPECT_EQ(max_difference(read_mono(folder / "out/noisy" / fields[0], reporter).samples, noisy), 0);
    EXPECT_NEAR(measured_snr(clean, noisy, rate), number(3), 0.01);
    EXPECT_LT(number(6), 0.71);
  }
}

TEST_F(Mix, GivesTheSameBytesForTheSameSeed) {
  const auto bytes = [&](const std::string& out, const std::vector<std::string>& options) {
    EXPECT_EQ(mix(out, options).status, 0);
    std::string all = read_file(folder / out / "manifest.csv");
    for (const auto& file : list_source(folder / out)) all += read_file(file.path);
    return all;
  };
  const auto first = bytes("a", {"--threads=1"});
  EXPECT_TRUE(first == bytes("b", {"--threads=3"}));
  EXPECT_FALSE(first == bytes("c", {"--seed=1"}));
}

TEST_F(Mix, WritesNothingIfTheCallIsBad) {
  EXPECT_EQ(mix("out", {"--gain=3"}).status, 2);
  EXPECT_THAT(run_quell({"mix", "--speech=a", "--noise=b", "--out=c", "--snr=0,0"}).err, HasSubstr("a value twice"));
  write_file(folder / "list", "../escape speech/a.flac\n");
  EXPECT_THAT(mix("out", {"--speech", folder / "list"}).err, HasSubstr("out of the output folder"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

TEST_F(Mix, NamesEachBadFileAndMixesTheRest) {
  ASSERT_EQ(mix("whole").status, 0);
  for (const char* name : {"speech/0.wav", "noise/0.flac"}) write_file(folder / name, "not audio");
  const auto result = mix("out");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("speech/0.wav"), HasSubstr("noise/0.flac"), HasSubstr("2 inputs")));
  EXPECT_EQ(read_lines(folder / "out/manifest.csv"), read_lines(folder / "whole/manifest.csv"));
  EXPECT_EQ(names_in(folder / "out/noisy"), names_in(folder / "whole/noisy"));
}

TEST_F(Mix, AnOffsetIsNeitherNoiseNorSpeech) {
  std::filesystem::remove_all(folder / "noise");
  const std::vector<float> offset(16000, 0.2F);
  write_mono(folder / "noise/hum.wav", {16000, sum_of(white_noise(16000, 0.01, 1), offset)}, reporter);
  write_mono(folder / "noise/flat.wav", {16000, offset}, reporter);
  write_mono(folder / "speech/a.flac", {16000, sum_of(synthetic_speech(16000, 16000, 1), offset)}, reporter);
  EXPECT_THAT(mix("out").err, HasSubstr("flat.wav: is silent"));
  const auto clean = read_mono(folder / "out/clean/a_snr2.5.wav", reporter).samples;
  const auto noisy = read_mono(folder / "out/noisy/a_snr2.5.wav", reporter).samples;
  EXPECT_NEAR(measured_snr(clean, noisy, 16000), 2.5, 0.01);
  EXPECT_NEAR(std::accumulate(noisy.begin(), noisy.end(), 0.0) / 16000, 0, 1e-3);
}

TEST_F(Mix, AFolderHoldsOneCorpusWhichIsNeverItsOwnSource) {
  for (int run = 0; run < 2; ++run) ASSERT_EQ(mix("speech/out").status, 0);
  EXPECT_EQ(names_in(folder / "speech/out/noisy").size(), 4);
  std::filesystem::remove(folder / "speech/a.flac");
  EXPECT_THAT(mix("speech/out").err, HasSubstr("is of another corpus"));
  EXPECT_EQ(names_in(folder / "speech/out/noisy").size(), 4);
  EXPECT_EQ(mix("speech/out", {"--overwrite"}).status, 0);
  EXPECT_THAT(names_in(folder / "speech/out/noisy"), ElementsAre("sub/b_snr-15", "sub/b_snr2.5"));
}

TEST_F(Mix, GoesOnWhenNobodyReadsItsMessages) {
  EXPECT_EQ(mix_after("exec 2> >(true); wait $!").status, 0);
  EXPECT_THAT(names_in(folder / "out/noisy"), ElementsAre("a_snr0", "sub/b_snr0"));
}

TEST_F(Mix, NamesAFileThatPassesTheSizeLimitAndLeavesNoPartOfIt) {
  const auto result = mix_after("ulimit -f 8");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("_snr0.wav: cannot be written: File too large"));
  EXPECT_THAT(folder.files(), testing::Each(testing::Not(testing::StartsWith("out/"))));
}

}  // namespace
}  // namespace quell
