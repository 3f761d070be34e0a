#include <fmt/core.h>

#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "io/outputs.h"
#include "score/score_page.h"
#include "score/score_tables.h"

namespace quell {
namespace {

class ScoreCommand : public Command {
 public:
  void declare(Settings& settings) override {
    options_.declare(settings);
    settings.section("Output");
    settings.add("json", json_, "print one JSON object instead of the table");
    settings.add("csv", csv_, "FILE", "write the scores of each file");
    settings.add("report", report_, "FILE.html", "write a page with charts, spectrograms and audio players");
    outputs_.declare(settings);
  }

  std::string_view details() const override {
    return "Gives STOI, ESTOI, SI-SDR, segmental SNR and log-spectral distance. Files pair by name.\n\n"
           "  quell score --clean clean/ --noisy noisy/ --enhanced enhanced/ --report scores.html";
  }

  ExitStatus run(const Context& context) override {
    ScorePlan plan = plan_scoring(options_, context.reporter);
    for (const auto& input : plan.inputs) outputs_.add_input(input);
    for (const auto& output : {csv_, report_}) outputs_.claim(output);
    // Opened first, so that a wrong path does not cost the whole job.
    std::optional<OutputFile> csv, report;
    if (!csv_.empty()) csv.emplace(csv_);
    if (!report_.empty()) report.emplace(report_);

    const Evaluation evaluation = evaluate(options_, std::move(plan), context.threads, context.reporter);
    fmt::print("{}", json_ ? score_json(evaluation) : score_table(evaluation));
    if (csv) {
      csv->append(score_csv(evaluation));
      outputs_.commit(*csv);
    }
    if (report) {
      report->append(score_page(evaluation));
      outputs_.commit(*report);
    }

    std::vector<std::string> faulty;
    for (const auto& file : evaluation.skipped) {
      if (file.is_error) faulty.push_back(file.path);
    }
    if (faulty.empty()) return ExitStatus::success;
    throw Error("the scores leave out {} with no partner, the wrong length or unreadable audio: {}",
                counted(std::ssize(faulty), "file"), abridged(faulty));
  }

 private:
  ScoreOptions options_;
  bool json_ = false;
  std::filesystem::path csv_, report_;
  Outputs outputs_{"score"};
};

}  // namespace

std::unique_ptr<Command> make_score_command() { return std::make_unique<ScoreCommand>(); }

}  // namespace quell
