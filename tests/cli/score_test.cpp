#include <fmt/core.h>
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
  write("clean/mute", std::vector<float>(kRate));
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

TEST_F(Score, CountsASilencedFileAgainstTheSystem) {
  add("good");
  const auto alone = json::parse(score({"--json"}).out);
  add("mute");
  write("enhanced/mute", std::vector<float>(kRate));
  const auto result = score({"--json"});
  EXPECT_THAT(result.err, HasSubstr("silent, and scored as such"));
  const auto means = json::parse(result.out);
  EXPECT_EQ(means["silent"], 1);
  EXPECT_NEAR(means["stoi"], alone["stoi"].get<double>() / 2, 1e-9);
  EXPECT_NEAR(means["si_sdr"], (alone["si_sdr"].get<double>() - 100) / 2, 1e-9);
}

TEST_F(Score, PairsTheDifferencesOfSystemsAndGroupsByAManifest) {
  add("a", 0.01);
  add("b", 0.1);
  add("c", 0.3);
  write_file(folder / "manifest.csv", "file,snr\na.wav,10\nb.wav,5\nc.wav,5\n");
  const auto result = score({"--enhanced", folder / "noisy", "--group-by", "snr", "--json", "--csv", folder / "s.csv"});
  ASSERT_EQ(result.status, 0) << result;
  const json systems = json::parse(result.out).at("systems"), alone = json::parse(score({"--json"}).out);
  EXPECT_EQ(systems[0]["name"], "enhanced");
  EXPECT_EQ(systems[0]["ci95"], alone["ci95"]);
  // The files differ by 30 dB, but each loses 20.
  for (const double end : systems[1]["difference"]["ci95"]["si_sdr"]) EXPECT_NEAR(end, -20, 1);
  const json& groups = systems[1]["groups"];
  EXPECT_EQ(groups[0]["value"], "5");
  EXPECT_NEAR(2 * groups[0]["stoi"].get<double>() + groups[1]["stoi"].get<double>(),
              3 * systems[1]["stoi"].get<double>(), 1e-9);
  EXPECT_THAT(read_lines(folder / "s.csv").at(6), AllOf(StartsWith("c,"), testing::EndsWith(",noisy")));

  add("d");
  EXPECT_THAT(score({"--group-by", "snr"}).err, HasSubstr("manifest.csv: has no row for d"));
  EXPECT_THAT(score({"--group-by", "noise"}).err, HasSubstr("has no column 'noise', but file, snr"));
}

TEST_F(Score, JoinsMeasuresAsASpreadsheetSavesThemAndWritesAPapersTables) {
  add("a");
  add(kFormulaName);
  add("c");
  const auto joined = [&](const std::string& table) {
    write_file(folder / "more.csv", table);
    return run_quell({"score", "--enhanced", folder / "enhanced", folder / "noisy", "--name", "a|b_", "[5%]", "--with",
                      folder / "more.csv", "--markdown", folder / "t.md", "--latex", folder / "t.tex"});
  };
  const auto result = joined(
      "\xEF\xBB\xBF"
      "File;System;PESQ;note\r\na.wav;a|b_;2,0;x\r\na;[5%];3;\r\n\r\nc;a|b_;1;\r\nc;[5%];;\r\n"
      "\"'=1+1,\"\"x\"\"\";a|b_;2,5;\r\n\"'=1+1,\"\"x\"\"\";[5%];3,5;\r\n");
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("PESQ leave out 1 recording"));
  EXPECT_THAT(read_file(folder / "t.md"), HasSubstr(R"(| a\|b\_ | 2.25 ± 3.18 |
| \[5%\] | **3.25** ± 3.18 |
| \[5%\] - a\|b\_ | +1.00 ± 0.00 |)"));
  EXPECT_THAT(read_file(folder / "t.tex"), HasSubstr(R"(a\textbar{}b\_ & $2.25 \pm 3.18$ \\
{[}5\%] & $\mathbf{3.25} \pm 3.18$ \\)"));

  EXPECT_THAT(joined(fmt::format("file,path,mos\nx,{},4\n", (folder / "noisy/./c.wav").string())).out,
              testing::ContainsRegex("mos +- +4.000 +-"));
  for (const auto& [table, cause] : {std::pair{"file,pesq\na,2\n", "needs a column 'path' or 'system'"},
                                     {"file,pesq\na,2\nc,good\n", "line 3: pesq is 'good'"},
                                     {"file,pesq\na,2,3\n", "line 2 has 3 fields"},
                                     {"file,pesq\n\"a,2\n", "line 2: a quote is not closed"},
                                     {"file,system,pesq\na,[5%],2\na,[5%],3\n", "lines 2 and 3"}}) {
    const auto refused = joined(table);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, AllOf(HasSubstr("more.csv"), HasSubstr(cause)));
  }
}

TEST_F(Score, LetsSystemsBeHeardSideBySide) {
  add("a");
  ASSERT_EQ(
      score({"--enhanced", folder / "noisy", "--name", "old", kScriptName, "--report", folder / "page.html"}).status,
      0);
  const auto answer = run_in_browser(folder / "page.html", R"js(
    const players = [...document.querySelectorAll("audio")];
    Object.defineProperties(players[0], { paused: { value: false }, currentTime: { value: 0.5 } });
    players[1].dispatchEvent(new Event("play"));
    return { heard: players.map((player) => player.ariaLabel.split(",")[0]), place: players[1].currentTime,
             rows: [...document.querySelectorAll(".means tbody th")].map((cell) => cell.textContent) };)js");
  if (!answer) GTEST_SKIP() << "no Chromium or Chrome";
  auto page = json::parse(*answer);
  EXPECT_EQ(page["errors"], json::array());
  EXPECT_EQ(page["result"]["heard"], json({"old", kScriptName, "clean"}));
  EXPECT_EQ(page["result"]["rows"], json({"old", kScriptName, std::string(kScriptName) + " - old"}));
  EXPECT_EQ(page["result"]["place"], 0.5);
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
  write_file(folder / "report.html", training_page(folder / "log.jsonl", {1000, {{"noisy", kScriptName}}}));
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
