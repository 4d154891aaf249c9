#include "tests/simulation/results.h"

#include "util/text.h"

namespace busbar::cluster::test {
namespace {

std::string rowOf(const std::vector<std::string>& cells) { return "| " + join(cells, " | ") + " |"; }

void addHeading(const std::vector<std::string>& cells, std::vector<std::string>& lines) {
  lines.insert(lines.end(), {"", rowOf(cells), "|" + join(std::vector<std::string>(cells.size(), "---"), "|") + "|"});
}

std::string figureOf(const Score& score, size_t measure) {
  const auto [mistakes, of] = score.tallies[measure];
  if (of == 0) return "-";
  if (!kMeasures[measure].countsSuccess) return groupDigits(mistakes) + " of " + groupDigits(of);
  return format("%.1f%%", 100 * static_cast<double>(of - mistakes) / static_cast<double>(of));
}

std::string targetOf(const MeasureInfo& measure) {
  if (!measure.mostMistakes) return "-";
  if (measure.countsSuccess) return format("%g%%", 100 * (1 - *measure.mostMistakes));
  return *measure.mostMistakes == 0 ? "none" : "1 in " + groupDigits(std::lround(1 / *measure.mostMistakes));
}

void addColumnHeading(const std::string& first, std::vector<std::string>& lines) {
  std::vector<std::string> cells{first};
  for (size_t measure = 0; measure < kColumns; ++measure) cells.emplace_back(kMeasures[measure].text);
  addHeading(cells, lines);
}

std::string columnsOf(const std::string& name, const Score& score) {
  std::vector<std::string> cells{name};
  for (size_t measure = 0; measure < kColumns; ++measure) cells.push_back(figureOf(score, measure));
  return rowOf(cells);
}

// The count that a Poisson variable with this mean stays within, 99 times in 100.
int64_t mostByLuck(double mean) {
  int64_t count = 0;
  double logChance = -mean;
  double within = std::exp(logChance);
  while (within < 0.99) {
    logChance += std::log(mean / static_cast<double>(++count));
    within += std::exp(logChance);
  }
  return count;
}

}  // namespace

void Results::add(const Trial& trial, const Score& score) {
  for (Score* sum : {&all_, &bySize_[trial.world.design().nodes], &byWorld_[trial.kind]}) sum->add(score);
  for (const std::string& mistake : score.mistakes())
    ++mistakes_[join({mistake, trial.kind->key, trial.scenario->name}, " | ")];
}

std::vector<std::string> Results::tables() const {
  std::vector<std::string> lines;
  addColumnHeading("Nodes", lines);
  for (const auto& [nodes, score] : bySize_) lines.push_back(columnsOf(groupDigits(nodes), score));
  addColumnHeading("World", lines);
  for (const auto& [kind, score] : byWorld_) lines.push_back(columnsOf(kind->name, score));
  lines.push_back(columnsOf("all", all_));

  addHeading({"In all worlds", "Result", "Cases", "Target"}, lines);
  for (size_t measure = kColumns; measure < kMeasureCount; ++measure) {
    lines.push_back(rowOf({kMeasures[measure].text, figureOf(all_, measure), groupDigits(all_.tallies[measure].of),
                           targetOf(kMeasures[measure])}));
  }
  addHeading({"Nodes", "Most rounds", "Longest, healthy", "Longest, with a fault", "The same, with its hangs"}, lines);
  for (const auto& [nodes, score] : bySize_) {
    lines.push_back(format("| %s | %d | %.0f s | %.0f s | %.0f s |", groupDigits(nodes).c_str(), score.rounds,
                           score.secondsIfHealthy, score.secondsIfFaulty,
                           std::max(score.secondsIfFaulty, score.secondsWithHangs)));
  }
  return lines;
}

std::vector<std::string> Results::tableOfMistakes() const {
  std::vector<std::string> lines;
  addHeading({"Mistake", "World", "Scenario", "Runs"}, lines);
  for (const auto& [cells, runs] : mistakes_) lines.push_back(rowOf({cells, groupDigits(runs)}));
  return lines;
}

std::vector<std::pair<std::string, const Score*>> Results::scoresHeldTo(Held held) const {
  std::vector<std::pair<std::string, const Score*>> scores{{"all runs", &all_}};
  if (held == Held::InEachWorld) {
    for (const auto& [kind, score] : byWorld_) scores.emplace_back(kind->name, &score);
  } else if (held == Held::AtEachSize) {
    for (const auto& [nodes, score] : bySize_) scores.emplace_back(counted(nodes, "node"), &score);
  }
  return scores;
}

std::vector<std::string> Results::missedTargets() const {
  std::vector<std::string> lines;
  for (size_t index = 0; index < kMeasureCount; ++index) {
    const MeasureInfo& measure = kMeasures[index];
    if (!measure.mostMistakes) continue;
    std::vector<std::string> places;
    for (const auto& [where, score] : scoresHeldTo(measure.held)) {
      const auto [mistakes, of] = score->tallies[index];
      if (static_cast<double>(mistakes) > *measure.mostMistakes * static_cast<double>(of)) places.push_back(where);
    }
    if (!places.empty()) lines.push_back(format("- Missed: %s (%s)", measure.text, join(places, "; ").c_str()));
  }
  return lines;
}

std::vector<std::string> Results::regressions() const {
  std::vector<std::string> lines;
  for (size_t index = 0; index < kMeasureCount; ++index) {
    const MeasureInfo& measure = kMeasures[index];
    if (!measure.mostMistakes) continue;
    const double most = measure.reached.value_or(*measure.mostMistakes);
    for (const auto& [where, score] : scoresHeldTo(measure.reached ? Held::Overall : measure.held)) {
      const auto [mistakes, of] = score->tallies[index];
      if (mistakes > mostByLuck(most * static_cast<double>(of)))
        lines.push_back(format("- FAILED: %s (%s): %s", measure.text, where.c_str(), figureOf(*score, index).c_str()));
    }
  }
  return lines;
}

}  // namespace busbar::cluster::test
