// The one rule for outputs, as each command keeps it.

#include "io/outputs.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/printable.h"
#include "base/read_file.h"
#include "base/text.h"
#include "io/audio_writer.h"
#include "tests/support/errors.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"
#include "tests/support/wav_bytes.h"

namespace quell {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class OutputRule : public testing::Test {
 protected:
  OutputRule() {
    record("in/a.wav", 1);
    record("in/b.wav", 2);
  }

  void record(const std::string& name, int seed, int samples = 8000) {
    Reporter silent;
    write_mono(folder / name, {8000, sum_of(synthetic_speech(samples, 8000, seed), white_noise(samples, 0.01, seed))},
               silent);
  }
  /// Runs words with blanks between them, in the folder.
  RunResult quell(const std::string& call, std::vector<std::string> words = {}) const {
    words.insert(words.end(), {"env", "-C", folder.path(), quell_path()});
    for (const std::string_view word : split(call, ' ')) words.emplace_back(word);
    words.emplace_back("--quiet");
    return run_process(words);
  }
  RunResult enhance(const std::string& call) const { return quell("enhance --model logmmse " + call); }
  std::string bytes(const std::string& name) const { return read_file(folder / name); }

  const std::string train = "train --network dense --hidden 8 --batch 8 --rate 8000 --device cpu --noisy in --clean in";
  ScratchFolder folder;
};

TEST_F(OutputRule, ACommandReplacesItsOwnFilesButOthersOnlyWithOverwrite) {
  for (const auto& [name, call] : std::vector<std::pair<std::string, std::string>>{
           {"s.csv", "score --clean in --enhanced in --csv s.csv"},
           {"s.html", "score --clean in --enhanced in --report s.html"},
           {"f.scp", "features in f.ark"},
           {"f.norm", "features in f.pfile --write-norm f.norm"},
           {"each/b.npy", "features in each --each npy"},
           {"g.scp", "enhance in out --model logmmse --spectra g.ark"},
           {"m/manifest.csv", "mix --speech in --noise in --snr=0 --out m"},
           {"n/clean/a_snr0.wav", "mix --speech in --noise in --snr=0 --out n"},
           {"x.onnx", "export x.onnx"},
           {"r/report.html", train + " --steps 2 --out r"},
           {"e/events.out.tfevents.quell", train + " --steps 2 --out e"},
           {"s.md", "score --clean in --enhanced in --markdown s.md"},
           {"s.tex", "score --clean in --enhanced in --latex s.tex"},
           {"l/log.jsonl", train + " --steps 2 --out l"}}) {
    write_file(folder / name, "precious");
    const RunResult refused = quell(call);
    EXPECT_EQ(refused.status, 1) << call;
    EXPECT_THAT(refused.err, AllOf(HasSubstr(name), HasSubstr("--overwrite")));
    EXPECT_EQ(bytes(name), "precious");
    EXPECT_EQ(quell(call + " --overwrite").status, 0) << call;
    EXPECT_NE(bytes(name), "precious");
    EXPECT_EQ(quell(call).status, 0) << call;
  }
}

TEST_F(OutputRule, AnInputIsSparedEvenIfTheCommandWroteIt) {
  ASSERT_EQ(quell("features in f.ark").status, 0);
  create_symlink(folder / "f.ark", folder / "link.pfile");
  for (const char* call :
       {"features f.ark ./f.ark", "features f.scp link.pfile", "score --clean in --enhanced in --csv in/b.wav"})
    EXPECT_THAT(quell(call).err, HasSubstr("is an input")) << call;
  EXPECT_THAT(quell("score --clean in --enhanced in --csv x --report ./x").err, HasSubstr("two outputs"));
}

TEST_F(OutputRule, AReplacedFileKeepsItsModeAndOwner) {
  const fs::path path = folder / "in/a.wav";
  if (geteuid() == 0) std::ignore = chown(path.c_str(), 1234, 5678);
  chmod(path.c_str(), 0440);
  struct stat before{}, after{};
  stat(path.c_str(), &before);
  ASSERT_EQ(enhance("in/a.wav in/a.wav --overwrite").status, 0);
  stat(path.c_str(), &after);
  EXPECT_NE(after.st_ino, before.st_ino);
  EXPECT_EQ(std::tie(after.st_mode, after.st_uid, after.st_gid),
            std::tie(before.st_mode, before.st_uid, before.st_gid));
}

TEST_F(OutputRule, ARerunRedoesWhatIsStaleAndNothingElse) {
  ASSERT_EQ(enhance("in out").status, 0);
  const std::string untouched = state_of(folder / "out/b.wav");
  record("in/a.wav", 3);
  EXPECT_EQ(enhance("in out --threads 1").err, "");
  EXPECT_EQ(state_of(folder / "out/b.wav"), untouched);
  for (const std::string options : {"--model logmmse", "--model logmmse --limit 6", "--limit 6"}) {
    EXPECT_EQ(quell("enhance in out " + options).err, "");
    ASSERT_EQ(quell("enhance in/a.wav fresh.wav --overwrite " + options).status, 0);
    EXPECT_TRUE(bytes("out/a.wav") == bytes("fresh.wav")) << options;
  }
}

TEST_F(OutputRule, InPlaceNoFileIsEnhancedTwice) {
  ASSERT_EQ(enhance("in once").status, 0);
  create_symlink(folder / "in/a.wav", folder / "in/link.wav");
  create_hard_link(folder / "in/a.wav", folder / "in/hard.wav");
  fs::rename(folder / "in/b.wav", folder / "later.wav");  // As if the first run was killed before it.
  ASSERT_EQ(enhance("in in --overwrite").err, "");
  fs::rename(folder / "later.wav", folder / "in/b.wav");
  ASSERT_EQ(enhance("in in --overwrite").err, "");
  fs::copy(folder / "in", folder / "copy");
  fs::rename(folder / "copy/b.wav", folder / "copy/c.wav");
  EXPECT_THAT(enhance("copy copy --overwrite --limit 6").err, HasSubstr("not enhanced again"));
  for (const char* name : {"in/a.wav", "in/hard.wav", "copy/a.wav"})
    EXPECT_TRUE(bytes(name) == bytes("once/a.wav")) << name;
  for (const char* name : {"in/b.wav", "copy/c.wav"}) EXPECT_TRUE(bytes(name) == bytes("once/b.wav")) << name;
}

TEST_F(OutputRule, TwoRunsDoNotMixTheirOutputs) {
  record("other/a.wav", 3);
  ASSERT_EQ(enhance("in/a.wav in/b.wav out/").status, 0);
  const std::string first = bytes("out/a.wav");
  EXPECT_THAT(enhance("other out").err, HasSubstr("made from another recording"));
  EXPECT_THAT(enhance("in other both").err, HasSubstr("would both become"));
  Outputs running("enhance");
  running.lock(folder / "out");
  EXPECT_THAT(enhance("other out --overwrite").err, HasSubstr("in use by another run"));
  EXPECT_TRUE(bytes("out/a.wav") == first);

  running.claim(folder / "raced");
  write_file(folder / "raced", "first");
  EXPECT_THAT([&] { running.write(folder / "raced", "second"); }, fails_with("changed by another program"));
}

TEST_F(OutputRule, NoCommandTakesItsOwnOutputForASource) {
  ASSERT_EQ(quell("features in in/all.pfile").status, 0);
  const std::string first = bytes("in/all.pfile");
  ASSERT_EQ(quell("features in in/all.pfile").status, 0);
  EXPECT_TRUE(bytes("in/all.pfile") == first);
  ASSERT_EQ(enhance("in in/first").status, 0);
  EXPECT_THAT(enhance("in second").err, HasSubstr("passing over 2 files"));
  EXPECT_FALSE(fs::exists(folder / "second/first"));
}

TEST_F(OutputRule, NoRecordingIsSkippedWithoutBeingNamed) {
  fs::copy(folder / "in/a.wav", folder / "in/take.001");
  write_file(folder / "in/call.amr", "#!AMR\n");
  write_file(folder / "in/notes.doc", "no sound");
  write_file(folder / "in/\x1b[2J.wav", "no sound");
  fs::create_directory(folder / "in/locked");
  fs::permissions(folder / "in/locked", fs::perms::none);
  // Root may read any folder, unless it gives that up.
  std::vector<std::string> as_user;
  if (geteuid() == 0) as_user = {"setpriv", "--bounding-set=-dac_override,-dac_read_search"};
  const RunResult result = quell("enhance in out --model logmmse", as_user);
  for (const char* call : {"mix --speech in --noise in/b.wav --snr 0 --out pairs", "features in each --each npy"})
    EXPECT_THAT(quell(call, as_user).err, AllOf(HasSubstr("locked: cannot be read"), HasSubstr("the rest are done")));
  fs::permissions(folder / "in/locked", fs::perms::owner_all);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("take.001"), HasSubstr("locked: cannot be read"), HasSubstr("\\x1b[2J.wav"),
                                Not(HasSubstr("notes")), Not(HasSubstr("\x1b"))));
  EXPECT_TRUE(fs::exists(folder / "out/b.wav"));
  EXPECT_TRUE(fs::exists(folder / "out/call.wav"));
  EXPECT_EQ(printable("é\n\u009b\x9b"), "é\\x0a\\xc2\\x9b\\x9b");
}

TEST_F(OutputRule, ARunDoesNotGoOnAfterAnyByteOfItsDataHasChanged) {
  record("in/a.wav", 1, 600000);
  ASSERT_EQ(quell(train + " --steps 2 --out run").status, 0);
  std::string edited = bytes("in/a.wav");
  edited[edited.size() - 2] ^= 1;
  write_file(folder / "in/a.wav", edited);
  EXPECT_THAT(quell(train + " --steps 3 --out run").err, HasSubstr("the content of clean was"));
}

using CorpusCommands = OutputRule;

TEST_F(CorpusCommands, MemoryDoesNotGrowWithTheLength) {
  // One copy of the long recording as floats would take 19 MB.
  record("short.wav", 1, 480000);
  std::string wav = wav_header({.rate = 8000}, 10 * 960000);
  for (int minute = 0; minute < 10; ++minute) wav += bytes("short.wav").substr(44);
  write_file(folder / "long.wav", wav);
  for (const char* call : {"score --clean {0} --enhanced {0}", "features {0} {0}.npy",
                           "mix --speech {0} --noise {0} --snr=0 --out {0}-pairs"}) {
    const auto kilobytes = [&](const char* name) {
      const RunResult result = quell(fmt::format(fmt::runtime(call), name), {"time", "-f", "%M"});
      EXPECT_EQ(result.status, 0) << result;
      return to_number<int>(trimmed(result.err)).value();
    };
    EXPECT_LT(kilobytes("long.wav") - kilobytes("short.wav"), 10000) << call;
  }
}

}  // namespace
}  // namespace quell
