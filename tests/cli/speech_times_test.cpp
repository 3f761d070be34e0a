#include "base/read_file.h"
#include "base/text.h"
#include "io/mono_audio.h"
#include "tests/support/errors.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SpeechTimesOption : public testing::Test {
 protected:
  /// Speech from 2 s to 4 s, in noise.
  SpeechTimesOption() {
    std::vector<float> speech = synthetic_speech(34400, 16000, 1);
    speech.insert(speech.begin(), 29600, 0);
    speech.resize(96000);
    Reporter quiet;
    write_mono(folder / "in/a talk.wav", {16000, sum_of(speech, white_noise(96000, 0.01, 1))}, quiet);
    write_mono(folder / "in/mute.wav", {16000, std::vector<float>(16000)}, quiet);
  }

  RunResult enhance(const std::string& in, const std::string& out, const std::string& times) const {
    return run_quell({"enhance", folder / in, folder / out, "--speech-times", folder / times});
  }

  ScratchFolder folder;
};

TEST_F(SpeechTimesOption, WritesAudacitysLabelsAndReplacesNoFile) {
  ASSERT_EQ(enhance("in/a talk.wav", "out.wav", "labels.txt").status, 0);
  const auto lines = read_lines(folder / "labels.txt");
  ASSERT_THAT(lines, ElementsAre(testing::_, ""));
  const auto fields = split(lines[0], '\t');
  ASSERT_EQ(fields.size(), 3);
  EXPECT_NEAR(to_number<double>(fields[0]).value(), 2, 0.06);
  EXPECT_NEAR(to_number<double>(fields[1]).value(), 4, 0.15);
  EXPECT_THAT(enhance("in/mute.wav", "other.wav", "labels.txt").err, HasSubstr("--overwrite"));
  EXPECT_THAT(enhance("in/mute.wav", "other.wav", "in/mute.wav").err, HasSubstr("a file of its own"));
}

TEST_F(SpeechTimesOption, WritesAFolderAsRttmAlsoInARerun) {
  EXPECT_THAT(enhance("in", "out", "labels.txt").err, HasSubstr("use an .rttm"));
  for (int run = 0; run < 2; ++run) {
    ASSERT_EQ(enhance("in", "out", "all.rttm").status, 0);
    EXPECT_THAT(read_file(folder / "all.rttm"),
                testing::MatchesRegex("SPEAKER a_talk 1 [0-9.]+ [0-9.]+ <NA> <NA> speech <NA> <NA>\n"));
  }
}

}  // namespace
}  // namespace quell
