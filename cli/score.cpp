#include <fmt/core.h>

#include <list>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "io/outputs.h"
#include "score/score_data.h"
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
    settings.add("markdown", markdown_, "FILE", "write the table as Markdown");
    settings.add("latex", latex_, "FILE", "write the table as LaTeX");
    settings.add("report", report_, "FILE.html", "write a page with charts, spectrograms and audio players");
    outputs_.declare(settings);
  }

  std::string_view details() const override {
    return "Gives STOI, ESTOI, SI-SDR, segmental SNR and log-spectral distance. Files pair by name.\n\n"
           "  quell score --clean clean/ --noisy noisy/ --enhanced enhanced/ --report scores.html\n"
           "  quell score --clean test/clean --enhanced baseline/ mine/ --group-by snr --latex table.tex";
  }

  ExitStatus run(const Context& context) override {
    options_.resolve();
    ScorePlan plan = plan_scoring(options_, context.reporter);
    for (const auto& input : plan.inputs) outputs_.add_input(input);
    const std::pair<std::filesystem::path, Format*> formats[] = {
        {csv_, score_csv}, {markdown_, score_markdown}, {latex_, score_latex}, {report_, score_page}};
    for (const auto& [path, format] : formats) outputs_.claim(path);
    // Opened first, so that a wrong path does not cost the whole job.
    std::list<std::pair<OutputFile, Format*>> files;
    for (const auto& [path, format] : formats) {
      if (!path.empty()) files.emplace_back(path, format);
    }

    const Evaluation evaluation = evaluate(options_, std::move(plan), context.threads, context.reporter);
    fmt::print("{}", json_ ? score_json(evaluation) : score_table(evaluation));
    for (auto& [file, format] : files) {
      file.append(format(evaluation));
      outputs_.commit(file);
    }

    std::vector<std::string> faulty;
    for (const auto& file : evaluation.skipped) {
      if (file.is_error) faulty.push_back(file.path);
    }
    if (faulty.empty()) return ExitStatus::success;
    throw Error("the scores leave out {} with no partner, the wrong length or unusable audio: {}",
                counted(std::ssize(faulty), "file"), abridged(faulty));
  }

 private:
  using Format = std::string(const Evaluation&);

  ScoreOptions options_;
  bool json_ = false;
  std::filesystem::path csv_, markdown_, latex_, report_;
  Outputs outputs_{"score"};
};

}  // namespace

std::unique_ptr<Command> make_score_command() { return std::make_unique<ScoreCommand>(); }

}  // namespace quell
