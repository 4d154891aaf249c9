// Scores cluster_check's real planner and judge on seeded worlds.
#include <algorithm>
#include <cstdio>
#include <iostream>

#include "tests/simulation/cost.h"
#include "tests/simulation/nights.h"
#include "tests/simulation/results.h"
#include "tests/simulation/show.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar::cluster::test {
namespace {

constexpr const char* kPage = "doc/contributing/simulation.md";
constexpr const char* kUsage =
    R"(usage: simulation                         all trials; the manual must quote their figures
       simulation ci                      a sample, mostly of small clusters
       simulation dev PERCENT [WORLD]     that share of as many other trials, with a line for each mistake
       simulation show WORLD NODES SEED   one trial in full
       simulation cost [NODES]            the CPU time of planning and judging; 1024 nodes, or 8 and more
       simulation cost-all-pairs [NODES]  the same with --all-pairs
       simulation nights WORLD NODES SEED FOLDER
                                          a record for each line of standard input, such as "rail 5 0.9 leaf 2 0.5"
It exits with 1 if a figure is worse than its target or, where that is not met yet, than what was reached.
)";

// In each world. One that needs more nodes runs them at its smallest size.
struct Batch {
  int nodes;
  int trials;
  int inCi;
};
// CI has 800 runs in each world, and fails at the fourth false blame: 96 times in 100 at a rate of 1 in 100, and once
// in 100 at a rate of 1 in 1,000.
constexpr Batch kBatches[] = {{2, 60, 30},    {3, 120, 70},  {4, 200, 140}, {5, 200, 140}, {8, 540, 300},
                              {17, 500, 105}, {36, 230, 12}, {64, 120, 3},  {255, 25, 0},  {1024, 5, 0}};
constexpr int kSeedsPerBatch = 100'000;
constexpr int kFirstDevSeed = 10'000'000;
// Move it on after mending a mistake of these trials, so that the judge was never developed on them.
constexpr int kFirstPublishedSeed = 3'000'000;

struct Selection {
  bool isCi = false;
  bool isDev = false;
  int percent = 100;
  const WorldKind* only = nullptr;
};

void printLines(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) std::puts(line.c_str());
}

void runTrial(const WorldKind& kind, int nodes, int seed, bool listsMistakes, Results& results) {
  Trial trial = makeTrial(kind, nodes, seed);
  Evidence evidence = trial.evidence();
  const Assessment assessment = trial.world.check(evidence);
  const Score score = scoreOf(trial, evidence, assessment);
  results.add(trial, score);
  if (!listsMistakes || score.mistakes().empty()) return;
  std::printf("show %s %d %d: %s [%s] %s\n", kind.key, nodes, seed, join(score.mistakes(), " ").c_str(),
              trial.scenario->name, join(describe(trial, evidence), "; ").c_str());
  std::fflush(stdout);
}

Results runTrials(const Selection& selection) {
  Results results;
  int firstSeed = selection.isDev ? kFirstDevSeed : kFirstPublishedSeed;
  for (const Batch& batch : kBatches) {
    const int trials = selection.isCi ? batch.inCi : (batch.trials * selection.percent + 50) / 100;
    for (const WorldKind& kind : worldKinds()) {
      if (selection.only != nullptr && selection.only != &kind) continue;
      for (int seed = firstSeed; seed < firstSeed + trials; ++seed)
        runTrial(kind, std::max(batch.nodes, kind.fewestNodes), seed, selection.isDev, results);
    }
    firstSeed += kSeedsPerBatch;
  }
  return results;
}

bool isQuoted(const std::vector<std::string>& lines) {
  const std::string page = readFile(kPage).value_or("");
  return std::all_of(lines.begin(), lines.end(), [&](const std::string& line) { return contains(page, line); });
}

bool meetsTargets(const Selection& selection) {
  const bool isSample = selection.isCi || selection.isDev;
  const Results results = runTrials(selection);
  printLines(results.tables());
  std::puts("");
  printLines(results.missedTargets());
  const std::vector<std::string> regressions = results.regressions();
  printLines(regressions);
  if (selection.isDev) printLines(results.tableOfMistakes());
  if (isSample || isQuoted(results.tables())) return regressions.empty();
  std::printf("%s does not have these figures; copy them there.\n", kPage);
  return false;
}

// Empty if the words are no command.
std::optional<bool> obey(const std::vector<std::string>& words) {
  constexpr int kMostNodes = 4096;
  constexpr int kMostPercent = 10'000;
  const auto number = [&](size_t place, int least, int most) -> std::optional<int> {
    const std::optional<int64_t> value = parseInteger(words[place]);
    if (!value || *value < least || *value > most) return std::nullopt;
    return static_cast<int>(*value);
  };
  if (words.empty()) return meetsTargets({});
  const std::string& command = words[0];
  if (command == "ci" && words.size() == 1) return meetsTargets({true});
  if (command == "dev" && (words.size() == 2 || words.size() == 3)) {
    const std::optional<int> percent = number(1, 1, kMostPercent);
    const WorldKind* only = words.size() == 3 ? worldKindOf(words[2]) : nullptr;
    if (percent && (words.size() == 2 || only != nullptr)) return meetsTargets({false, true, *percent, only});
  }
  const bool namesTrial = (command == "show" && words.size() == 4) || (command == "nights" && words.size() == 5);
  if (namesTrial && worldKindOf(words[1]) != nullptr) {
    const WorldKind& kind = *worldKindOf(words[1]);
    const std::optional<int> nodes = number(2, kind.fewestNodes, kMostNodes);
    const std::optional<int> seed = number(3, 0, std::numeric_limits<int>::max());
    if (!nodes || !seed) return std::nullopt;
    if (command == "nights") return writeNights(kind, *nodes, *seed, std::cin, words[4]);
    showTrial(makeTrial(kind, *nodes, *seed));
    return true;
  }
  if ((command == "cost" || command == "cost-all-pairs") && words.size() <= 2) {
    const std::optional<int> nodes = words.size() == 2 ? number(1, 8, kMostNodes) : 1024;
    if (nodes) return command == "cost" ? printCosts(*nodes) : printCostOfAllPairs(*nodes);
  }
  return std::nullopt;
}

int run(const std::vector<std::string>& words) {
  if (const std::optional<bool> isGood = obey(words)) return *isGood ? 0 : 1;
  std::vector<std::string> worlds;
  for (const WorldKind& kind : worldKinds()) worlds.push_back(format("%s (%d)", kind.key, kind.fewestNodes));
  std::fprintf(stderr, "%sThe worlds, with their fewest nodes: %s\n", kUsage, join(worlds).c_str());
  return 2;
}

}  // namespace
}  // namespace busbar::cluster::test

int main(int argc, char** argv) { return busbar::cluster::test::run({argv + 1, argv + argc}); }
