#include "cluster/report/check_wording.h"

#include <algorithm>

#include "cluster/model/names.h"
#include "cluster/report/renderers.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

std::string standardText(const Check& check) {
  const std::string expected = expectedText(check);
  return expected.empty() ? check.why : expected + ": " + check.why;
}

}  // namespace

std::string resultText(const Check& check) {
  std::string text = name(check.result);
  std::replace(text.begin(), text.end(), '_', ' ');
  return text;
}

std::string measuredText(const Check& check) {
  if (!check.figures) return "";
  const Figures& figures = *check.figures;
  const std::string median = figureText(figures.median) + " " + infoOf(check.metric).unit;
  return figures.runs == 1 ? median : "median " + median + ", worst " + figureText(figures.worst);
}

std::string expectedText(const Check& check) {
  if (!check.held) return "";
  return (infoOf(check.metric).higherIsBetter ? "at least " : "at most ") + figureText(check.held->limit);
}

std::string unjudgedText(const Check& check) {
  const std::string figures = check.held ? " (" + measuredText(check) + ")" : "";
  return check.subject + figures + ": " + standardText(check);
}

std::string renderChecks(const std::vector<Check>& checks) {
  // One long cell must not push all other rows aside.
  constexpr size_t kWidestColumn = 34;
  std::vector<std::array<std::string, 5>> rows;
  std::vector<std::string> exempt;
  std::array<size_t, 5> widths{};
  for (const Check& check : checks) {
    if (check.result == Result::DoesNotApply) {
      exempt.push_back(check.subject);
      continue;
    }
    rows.push_back({resultText(check), check.subject, check.over, measuredText(check), standardText(check)});
    for (size_t column = 0; column < widths.size(); ++column) {
      const size_t width = rows.back()[column].size();
      if (width <= kWidestColumn) widths[column] = std::max(widths[column], width);
    }
  }
  std::string text = "\nChecks\n";
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < widths.size(); ++column)
      line += format("%-*s  ", static_cast<int>(widths[column]), row[column].c_str());
    text += screenLine("  " + std::string(trim(line)));
  }
  if (!exempt.empty()) text += screenLine("  does not apply: " + join(exempt, "; "));
  return text;
}

}  // namespace busbar::cluster
