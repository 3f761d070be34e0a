#include "score/score_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/printable.h"
#include "score/summary.h"

namespace quell {
namespace {

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kSpecial = "\\`*_[]<>|&~$";
  std::string result;
  for (const char letter : printable(text)) {
    if (kSpecial.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string latex_character(char letter) {
  switch (letter) {
    case '\\':
      return "\\textbackslash{}";
    case '~':
      return "\\textasciitilde{}";
    case '^':
      return "\\textasciicircum{}";
    case '<':
      return "\\textless{}";
    case '>':
      return "\\textgreater{}";
    case '|':
      return "\\textbar{}";
    // After the end of a row or a rule, these would be its options.
    case '[':
    case '*':
      return {'{', letter, '}'};
    default:
      return std::string(std::string_view("#$%&_{}").find(letter) == std::string_view::npos ? "" : "\\") + letter;
  }
}

std::string latex_text(std::string_view text) {
  std::string result;
  for (const char letter : printable(text)) result += latex_character(letter);
  return result;
}

std::string latex_mean(const MeanText& cell) {
  if (cell.mean == "-") return "--";
  return fmt::format("${}{}$", cell.is_best ? "\\mathbf{" + cell.mean + "}" : cell.mean,
                     cell.margin.empty() ? "" : " \\pm " + cell.margin);
}

}  // namespace

std::string score_table(const Evaluation& evaluation) {
  const std::vector<Series> all = evaluation.series();
  const auto width_of = [](const Series& series) { return std::max<size_t>(printable(series.name).size() + 2, 18); };
  size_t margin = 12;
  for (const Measure& measure : evaluation.measures) margin = std::max(margin, printable(measure.title).size());

  std::string text;
  for (const MeansTable& table : means_tables(evaluation)) {
    if (!table.title.empty()) text += printable(table.title) + '\n';
    text.append(margin, ' ');
    for (const Series& series : all) text += fmt::format("{:>{}}", printable(series.name), width_of(series));
    for (size_t measure = 0; measure < evaluation.measures.size(); ++measure) {
      text += fmt::format("\n{:<{}}", printable(evaluation.measures[measure].title), margin);
      for (size_t row = 0; row < all.size(); ++row)
        text += fmt::format("{:>{}}", table.rows[row][measure].text(), width_of(all[row]));
    }
    text += "\n\n";
  }
  return text + printable(describe_means(evaluation)) + '\n';
}

std::string score_markdown(const Evaluation& evaluation) {
  const std::vector<Series> all = evaluation.series();
  std::string head = "| System |", rule = "|---|";
  for (const Measure& measure : evaluation.measures) {
    head += fmt::format(" {} |", markdown_text(measure.title));
    rule += "--:|";
  }
  std::string text;
  for (const MeansTable& table : means_tables(evaluation)) {
    if (!table.title.empty()) text += fmt::format("**{}**\n\n", markdown_text(table.title));
    text += fmt::format("{}\n{}\n", head, rule);
    for (size_t row = 0; row < all.size(); ++row) {
      text += fmt::format("| {} |", markdown_text(all[row].name));
      for (MeanText cell : table.rows[row]) {
        if (cell.is_best) cell.mean = fmt::format("**{}**", cell.mean);
        text += fmt::format(" {} |", cell.text());
      }
      text += '\n';
    }
    text += '\n';
  }
  return text + markdown_text(describe_means(evaluation)) + '\n';
}

std::string score_latex(const Evaluation& evaluation) {
  const std::vector<Series> all = evaluation.series();
  const size_t columns = evaluation.measures.size();
  std::string text =
      fmt::format("% {}\n% Needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{l{}}}\n\\toprule\nSystem",
                  printable(describe_means(evaluation)), std::string(columns, 'r'));
  for (const Measure& measure : evaluation.measures) text += " & " + latex_text(measure.title);
  text += " \\\\\n";
  for (const MeansTable& table : means_tables(evaluation)) {
    text += "\\midrule\n";
    if (!table.title.empty())
      text += fmt::format("\\multicolumn{{{}}}{{l}}{{\\emph{{{}}}}} \\\\\n", columns + 1, latex_text(table.title));
    for (size_t row = 0; row < all.size(); ++row) {
      text += latex_text(all[row].name);
      for (const MeanText& cell : table.rows[row]) text += " & " + latex_mean(cell);
      text += " \\\\\n";
    }
  }
  return text + "\\bottomrule\n\\end{tabular}\n";
}

}  // namespace quell
