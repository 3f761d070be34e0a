#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/csv.h"
#include "base/read_file.h"
#include "io/audio_writer.h"
#include "io/output_file.h"
#include "score/training_page.h"
#include "tests/support/browser.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/signals.h"

namespace quell {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr int kRate = 16000;
constexpr const char* kScriptName = "<script>alert(1)</script>";  // Its slash makes a folder.
constexpr const char* kFormulaName = R"(=1+1,"x")";

class Score : public testing::Test {
 protected:
  void write(const std::string& name, std::vector<float> samples, int rate = kRate) {
    Reporter reporter;
    write_mono(folder / (name + ".wav"), {rate, std::move(samples)}, reporter);
  }

  /// The enhanced file has a tenth of the noisy one's noise.
  void add(const std::string& name, double noise = 0.05, int samples = kRate) {
    const auto clean = synthetic_speech(samples, kRate, 1);
    write("clean/" + name, clean);
    write("noisy/" + name, sum_of(clean, white_noise(samples, noise, 2)));
    write("enhanced/" + name, sum_of(clean, white_noise(samples, noise / 10, 2)));
  }

  RunResult score(std::vector<std::string> options) {
    options.insert(options.begin(), {"score", "--clean", folder / "clean", "--enhanced", folder / "enhanced"});
    return run_quell(options);
  }

  ScratchFolder folder;
};

TEST_F(Score, ShowsBeforeAfterAndGain) {
  add("a", 0.02);
  add("b", 0.1);
  const auto result = score({"--noisy", folder / "noisy", "--json"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.err, "");
  const auto means = json::parse(result.out);
  EXPECT_EQ(means["files"], 2);
  EXPECT_NEAR(means["gain"]["si_sdr"], 20, 0.2);
  for (const char* key : {"stoi", "estoi", "si_sdr", "ssnr", "lsd"}) {
    EXPECT_NEAR(means[key].get<double>() - means["noisy"][key].get<double>(), means["gain"][key], 1e-9);
    EXPECT_LT(means["ci95"][key][0], means[key]);
    EXPECT_GT(means["ci95"][key][1], means[key]);
  }
  EXPECT_EQ(score({"--noisy", folder / "noisy", "--json", "--threads=1"}).out, result.out);
  EXPECT_THAT(score({"--noisy", folder / "noisy"}).out, AllOf(HasSubstr("gain"), HasSubstr("2 files scored")));
}

TEST_F(Score, NamesCountsAndLeavesOutWhatItCannotScore) {
  add("good");
  const auto alone = json::parse(score({"--json"}).out);
  add("brief", 0.05, kRate / 5);
  add("empty", 0.05, 0);
  add("mute");
  write("enhanced/mute", std::vector<float>(kRate));
  auto result = score({"--json"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, AllOf(HasSubstr("brief.wav: too short"), HasSubstr("empty.wav"), HasSubstr("mute.wav")));

  write("clean/lost", white_noise(kRate, 0.1, 1));
  write("enhanced/stray", white_noise(kRate, 0.1, 1));
  add("cut");
  write("enhanced/cut", white_noise(kRate / 2, 0.1, 1));
  result = score({"--json"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("lost.wav"), HasSubstr("stray.wav"), HasSubstr("differ in length")));
  const auto means = json::parse(result.out);
  EXPECT_EQ(means["files"], 1);
  EXPECT_EQ(means["skipped"], 6);
  EXPECT_EQ(means["si_sdr"], alone["si_sdr"]);
}

TEST_F(Score, FailsAndWritesNothingIfNoFileCanBeScored) {
  add("brief", 0.05, kRate / 5);
  const auto before = folder.files();
  const auto result = score({"--json", "--csv", folder / "scores.csv"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(folder.files(), before);
}

TEST_F(Score, WarnsOfAShiftButNotOfAnotherRate) {
  add("fast");
  add("late");
  auto samples = synthetic_speech(kRate, kRate, 1);
  write("enhanced/fast", resample(samples, kRate, 48000), 48000);
  samples.insert(samples.begin(), 256, 0);
  write("enhanced/late", samples);
  const auto result = score({});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, AllOf(HasSubstr("late.wav (16.00 ms late)"), Not(HasSubstr("fast.wav"))));
}

TEST_F(Score, KeepsNamesAsTextInASpreadsheet) {
  add(kFormulaName);
  ASSERT_EQ(score({"--csv", folder / "scores.csv"}).status, 0);
  const auto lines = read_lines(folder / "scores.csv");
  EXPECT_THAT(lines.at(0), StartsWith("file,stoi,estoi,si_sdr,ssnr,lsd,"));
  EXPECT_THAT(lines.at(1), StartsWith(R"("'=1+1,""x""",0.)"));
  for (const std::string start : {"=", "+", "-", "@", "'"}) EXPECT_EQ(csv_text(start + "a"), "'" + start + "a");
  EXPECT_EQ(csv_text("a;=b"), R"("a;=b")");
}

TEST_F(Score, MakesAPageThatWorksInABrowser) {
  add(kScriptName, 0.01);
  add(kFormulaName, 0.2);
  add("é", 0.05);
  add("<img src=x>", 0.05, 100);
  ASSERT_EQ(score({"--noisy", folder / "noisy", "--report", folder / "page.html"}).status, 0);
  EXPECT_THAT(read_file(folder / "page.html"), Not(HasSubstr(kScriptName)));

  const auto answer = run_in_browser(folder / "page.html", R"js(
    const all = (selector) => [...document.querySelectorAll(selector)];
    const sort = () => {
      all(".sortable button").find((button) => button.textContent.startsWith("SI-SDR")).click();
      return all(".sortable tbody th").map((cell) => cell.textContent);
    };
    const colours = (canvas) => new Set(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data);
    return {
      rising: sort(), falling: sort(), charts: all("svg polygon").length, left_out: all("li")[0].textContent,
      painted: all("canvas").filter((canvas) => colours(canvas).size > 50).length,
      seconds: all("audio").map((player) => player.duration),
      outside: all("[href], [src]:not([src^='data:'])").length,
    };)js");
  if (!answer) GTEST_SKIP() << "no Chromium or Chrome";
  auto page = json::parse(*answer);
  EXPECT_EQ(page["errors"], json::array());
  EXPECT_EQ(page["result"]["rising"], json({kFormulaName, "é", kScriptName}));
  EXPECT_EQ(page["result"]["falling"], json({kScriptName, "é", kFormulaName}));
  EXPECT_THAT(page["result"]["left_out"].get<std::string>(), HasSubstr("<img src=x>"));
  EXPECT_EQ(page["result"]["charts"], 10);
  EXPECT_EQ(page["result"]["painted"], 9);
  EXPECT_EQ(page["result"]["seconds"], json(std::vector<int>(9, 1)));
  EXPECT_EQ(page["result"]["outside"], 0);
}

TEST(TrainingPage, WorksInABrowser) {
  const ScratchFolder folder;
  std::string log;
  for (int step = 1; step <= 1000; ++step) {
    json entry = {{"step", step}, {"loss", 1.0 / step}, {"learning_rate", 1e-3}, {"frames_per_s", 5e4}};
    if (step % 250 == 0) entry["valid_loss"] = step == 750 ? 0.25 : 0.5;
    log += entry.dump() + '\n';
  }
  write_file(folder / "log.jsonl", log + R"({"step": 1001, "loss": null})" + "\n{\"step\": 10");
  Settings settings;
  std::string noisy = kScriptName;
  settings.add("noisy", noisy, "SRC", "");
  write_training_page(folder.path(), settings);
  EXPECT_THAT(read_file(folder / "report.html"),
              AllOf(HasSubstr("0.25 at step 750"), Not(testing::ContainsRegex("[^a-z]nan"))));

  const auto answer = run_in_browser(folder / "report.html", R"(
    const lines = [...document.querySelectorAll("polyline")];
    return { drawn: lines.filter((line) => line.getBBox().width > 100).length, text: document.body.innerText };)");
  if (!answer) GTEST_SKIP() << "no Chromium or Chrome";
  auto page = json::parse(*answer);
  EXPECT_EQ(page["errors"], json::array());
  EXPECT_EQ(page["result"]["drawn"], 6);
  EXPECT_THAT(page["result"]["text"].get<std::string>(), HasSubstr(kScriptName));
}

}  // namespace
}  // namespace quell
