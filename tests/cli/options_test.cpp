#include "cli/options.h"

#include <fcntl.h>

#include <thread>

#include "base/read_file.h"
#include "cli/console.h"
#include "cli/help.h"
#include "io/output_file.h"
#include "tests/support/errors.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"

namespace quell {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

struct Example {
  Example() {
    settings.add("in", in, "IN", "The input").positional();
    settings.add("out", out, "DIR", "The output").required();
    settings.add("speech", speech, "SRC", "Speech");
    settings.section("Schedule");
    settings.add("steps", steps, {1, 1e6}, "How long");
    settings.add("learning-rate", learning_rate, {0, 1}, "How fast");
    settings.add("snr", snr, {-50, 50}, "How noisy");
    settings.add("augment", augment, "Whether to vary");
  }

  void parse(const std::vector<std::string>& arguments, const std::string& ini = "") {
    parse_command_line(arguments, settings);
    write_file(folder / "a.ini", ini);
    parse_config(folder / "a.ini", settings);
  }

  ScratchFolder folder;
  Settings settings;
  std::filesystem::path in, out;
  std::vector<std::filesystem::path> speech;
  int steps = 100;
  double learning_rate = 0.5;
  std::vector<double> snr;
  bool augment = false;
};

auto parsing(const std::vector<std::string>& arguments, const std::string& ini = "") {
  return [=] { Example().parse(arguments, ini); };
}

TEST(Options, TakeEveryFormOfFlag) {
  Example example;
  example.parse({"--augment", "-", "--speech", "a", "b", "--snr=-5,0,5", "--speech=c", "--steps", "7", "--steps=8"});
  EXPECT_TRUE(example.augment);
  EXPECT_EQ(example.in, "-");
  EXPECT_THAT(example.speech, ElementsAre("a", "b", "c"));
  EXPECT_THAT(example.snr, ElementsAre(-5, 0, 5));
  EXPECT_EQ(example.steps, 8);
  EXPECT_TRUE(example.settings.find("steps")->was_given());
  EXPECT_FALSE(example.settings.find("out")->was_given());
  EXPECT_THAT([&] { check_required(example.settings); }, fails_with<UsageError>("--out DIR"));

  Example other;
  other.parse({"--augment", "--augment", "false", "--snr", "-3", "--", "--odd"});
  EXPECT_FALSE(other.augment);
  EXPECT_THAT(other.snr, ElementsAre(-3));
  EXPECT_EQ(other.in, "--odd");
}

TEST(Options, TakeAmericanSpellings) {
  Example example;
  std::string optimiser, sizes;
  bool resynthesise = false, equalise = false;
  example.settings.add("optimiser", optimiser, "NAME", "");
  example.settings.add("band-sizes", sizes, "LIST", "");
  example.settings.add("resynthesise", resynthesise, "");
  example.settings.add("equalise", equalise, "");
  example.parse({"--optimizer", "optimizer", "--band-sizes=size", "--resynthesize"}, "equalize = yes");
  EXPECT_EQ(optimiser, "optimizer");
  EXPECT_EQ(sizes, "size");
  EXPECT_TRUE(resynthesise && equalise);
  EXPECT_THAT([&] { example.parse({}, "equalize = yes\nequalise = no"); }, fails_with<UsageError>("already set"));
}

TEST(Options, RefuseWrongCalls) {
  EXPECT_THAT(parsing({"--steps", "-1"}), fails_with<UsageError>("--steps", "'-1'"));
  EXPECT_THAT(parsing({"--ste", "5"}), fails_with<UsageError>("--ste;", "--steps?"));
  EXPECT_THAT(parsing({"-steps", "5"}), fails_with<UsageError>("--steps?"));
  EXPECT_THAT(parsing({"--rate=1"}), fails_with<UsageError>("--learning-rate?"));
  EXPECT_THAT(parsing({"a", "stray"}), fails_with<UsageError>("'stray'"));
  EXPECT_THAT(parsing({"--out", "--augment"}), fails_with<UsageError>("--out needs a value"));
  EXPECT_THAT(parsing({"--speech", "--steps", "1"}), fails_with<UsageError>("--speech needs a value"));
  EXPECT_THAT(parsing({"--out=a", "--out=b"}), fails_with<UsageError>("--out is given twice"));
  EXPECT_THAT(parsing({"--snr=0", "--snr=5"}), fails_with<UsageError>("--snr is given twice"));
  EXPECT_THAT(parsing({"--out"}), fails_with<UsageError>("--out needs a value"));
  EXPECT_THAT(parsing({"--out", ""}), fails_with<UsageError>("--out needs a value"));
  EXPECT_THAT(parsing({"--augment="}), fails_with<UsageError>("augment needs a value"));
}

TEST(Options, LetFlagsWinOverTheFile) {
  Example example;
  example.parse({"--speech", "c", "--augment=false"}, "speech=a\nspeech=b\naugment=yes\nsteps=3\n");
  EXPECT_THAT(example.speech, ElementsAre("c"));
  EXPECT_FALSE(example.augment);
  EXPECT_EQ(example.steps, 3);
  EXPECT_EQ(example.settings.find("steps")->origin, Setting::Origin::file);
}

TEST(Options, ReadFilesAsPeopleSaveThem) {
  const std::string long_path(500, 'x');
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    std::string ini = "\xEF\xBB\xBF";
    for (const auto* line :
         {"; comment", "[Data]", "out=/data/take#2/é", "", "  speech = \"my ; dir\"  ; why", "# comment",
          "Steps\u00A0:\u00A05", "\tLEARNING_RATE = 1e-3 # slow", "snr = -5, 0", "augment = True"})
      ini.append(line).append(end);
    Example example;
    example.parse({}, ini.append("speech=").append(long_path));
    EXPECT_EQ(example.out, "/data/take#2/é");
    EXPECT_THAT(example.speech, ElementsAre("my ; dir", long_path));
    EXPECT_EQ(example.steps, 5);
    EXPECT_EQ(example.learning_rate, 1e-3);
    EXPECT_THAT(example.snr, ElementsAre(-5, 0));
    EXPECT_TRUE(example.augment);
  }
}

TEST(Options, NameTheLineOfAFault) {
  EXPECT_THAT(parsing({}, "\r\nstpes=1"), fails_with<UsageError>("a.ini:2", "'stpes'", "steps?"));
  EXPECT_THAT(parsing({}, "learning-rate=nan"), fails_with<UsageError>("a.ini:1", "'nan'"));
  EXPECT_THAT(parsing({}, "augment="), fails_with<UsageError>("true or false"));
  EXPECT_THAT(parsing({}, "steps 5"), fails_with<UsageError>("a.ini:1", "key = value"));
  EXPECT_THAT(parsing({}, "out=\"a"), fails_with<UsageError>("quotes"));
  EXPECT_THAT(parsing({}, "steps=1\nsteps=2"), fails_with<UsageError>("a.ini:2", "line 1"));
  EXPECT_THAT(parsing({}, std::string("\xFF\xFEs\0", 4)), fails_with<FileError>("UTF-8"));
  Example example;
  EXPECT_THAT([&] { parse_config(example.folder / "no.ini", example.settings); }, fails_with<FileError>("no.ini"));
}

TEST(Help, ShowsUsageSectionsAndDefaults) {
  EXPECT_THAT(help_text("try", "Tries", "", Example().settings),
              AllOf(HasSubstr("quell try [IN] --out DIR [options]"), HasSubstr("Schedule:\n  --steps N"),
                    HasSubstr("How long [100]"), HasSubstr("--speech SRC...")));
}

TEST(Program, GivesTheStatusOfEachKindOfCall) {
  EXPECT_EQ(run_quell({}).status, 2);
  EXPECT_THAT(run_quell({"--help"}).out, HasSubstr("Commands:"));
  EXPECT_THAT(run_quell({"--version"}).out, testing::MatchesRegex("quell [0-9.]+\n"));
  const auto unknown = run_quell({"frobnicate"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_EQ(unknown.out, "");
  EXPECT_THAT(unknown.err, HasSubstr("'frobnicate'"));
}

TEST(Console, KeepsWarningsWhenQuietAndDrawsNoBarInAFile) {
  const ScratchFolder folder;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen((folder / "log").c_str(), "w"), std::fclose);
  Console console(file.get());
  for (int done = 0; done <= 1000; ++done) console.progress("Working", done, 1000, "");
  console.note("shown");
  console.set_quiet(true);
  console.note("hidden");
  console.warn("careful");
  EXPECT_EQ(read_file(folder / "log"), "shown\nquell: warning: careful\n");
}

TEST(Console, DrawsABarWithTheTimeLeftOnATerminal) {
  const int master = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_EQ(unlockpt(master), 0);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> terminal(std::fopen(ptsname(master), "w"), std::fclose);
  Console console(terminal.get());
  console.progress("Working", 0, 4, "");
  std::this_thread::sleep_for(std::chrono::milliseconds(110));
  console.progress("Working", 2, 4, "loss 1");
  std::string shown(200, ' ');
  shown.resize(read(master, shown.data(), shown.size()));
  close(master);
  EXPECT_THAT(shown, AllOf(HasSubstr("Working [##########          ] 2/4, "), HasSubstr(" left, loss 1")));
}

}  // namespace
}  // namespace quell
