// simulation [PERCENT]: scores cluster_check's planner and attribution, and two other rules, on the same seeded
// trials. PERCENT is the share of the trials to run. Exits 1 if cluster_check misses a target.
#include <algorithm>
#include <cstdio>

#include "cluster/stages.h"
#include "tests/simulation/rivals.h"
#include "tests/support/model_cluster.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar::simulation {
namespace {

struct Score {
  int64_t runs = 0;
  int64_t faults = 0;
  int64_t named = 0;
  int64_t falseAlarms = 0;  // runs that blame a healthy host

  void add(const World& world, const std::vector<int>& blamed) {
    const auto right =
        std::count_if(blamed.begin(), blamed.end(), [&](int node) { return world.faults().count(node); });
    ++runs;
    faults += static_cast<int64_t>(world.faults().size());
    named += right;
    falseAlarms += right < static_cast<int64_t>(blamed.size()) ? 1 : 0;
  }
};

double percent(int64_t part, int64_t whole) { return 100 * static_cast<double>(part) / static_cast<double>(whole); }

std::string cellsOf(const Score& score) {
  return format(" %.2f%% | %.2f |", percent(score.named, score.faults), 10 * percent(score.falseAlarms, score.runs));
}

// Whether the findings about a node give exactly the GPU, or the rails and directions, of its fault.
bool isLocated(int node, const Fault& fault, const std::vector<Finding>& findings) {
  std::vector<int> gpus;
  std::vector<int> directions(kRails);
  for (const Finding& finding : findings) {
    if (finding.nodes != std::vector{node}) continue;
    gpus.insert(gpus.end(), finding.gpus.begin(), finding.gpus.end());
    for (const int rail : finding.rails) directions[rail] |= static_cast<int>(finding.direction.value());
  }
  for (int rail = 0; rail < kRails; ++rail) {
    for (const Direction direction : {Direction::Send, Direction::Receive}) {
      if (((directions[rail] & static_cast<int>(direction)) != 0) != fault.slowsRail(rail, direction)) return false;
    }
  }
  return gpus == (fault.place == Fault::Place::Gpu ? std::vector{fault.index} : std::vector<int>{});
}

struct Standings {
  Score ours;
  Score twiceTheMedian;
  Score fixedFloor;
  int64_t located = 0;
  int64_t falsePasses = 0;
  int64_t falsePairs = 0;  // runs with a finding about the path between two nodes, where none is planted
  int mostRounds = 0;

  void runTrial(World world) {
    twiceTheMedian.add(world, blameByTwiceTheMedian(world));
    fixedFloor.add(world, blameByFixedFloor(world));
    Evidence evidence = test::modelCluster(world.nodes(), kRails);
    const Assessment assessment = test::investigateModel(evidence, [&](Measurement& run) {
      run.busbw *= world.measured(run.stage == Stage::Node   ? world.inside(run.nodes[0], run.gpus)
                                  : run.stage == Stage::Rail ? world.rail(run.nodes[0], run.nodes[1], run.gpus[0])
                                                             : world.together(run.nodes));
    });
    const std::vector<Finding>& findings = assessment.findings;
    ours.add(world, assessment.blamedNodes());
    for (const auto& [node, fault] : world.faults()) located += isLocated(node, fault, findings) ? 1 : 0;
    falsePasses += assessment.verdict() == Verdict::Pass ? 1 : 0;
    falsePairs += std::any_of(findings.begin(), findings.end(), [](const Finding& one) { return !one.blamed; }) ? 1 : 0;
    mostRounds = std::max(mostRounds, evidence.roundsOf(Stage::Rail));
  }

  bool meetsTargets() const {
    return ours.named * 100 >= ours.faults * 99 && ours.falseAlarms * 1000 <= ours.runs && mostRounds <= 6;
  }
};

bool scoreAllSizes(int64_t percentOfTrials) {
  constexpr std::pair<int, int> kTrialsBySize[] = {{3, 50000},  {4, 50000},  {5, 50000},  {8, 20000},
                                                   {17, 20000}, {64, 10000}, {255, 5000}, {1024, 3000}};
  std::puts(
      "| Nodes | Runs | Named | False alarms | DLRover: named | False alarms | Floor: named | False alarms | Located | "
      "False pairs | False passes | Rounds |\n|---|---|---|---|---|---|---|---|---|---|---|---|");
  bool met = true;
  for (const auto& [nodes, trials] : kTrialsBySize) {
    Standings all;
    while (all.ours.runs * 100 < trials * percentOfTrials)
      all.runTrial(World(nodes, (static_cast<uint64_t>(nodes) << 32) + all.ours.runs));
    std::printf("| %s | %s |%s %.2f%% | %.2f | %.2f | %d |\n", groupDigits(nodes).c_str(),
                groupDigits(all.ours.runs).c_str(),
                (cellsOf(all.ours) + cellsOf(all.twiceTheMedian) + cellsOf(all.fixedFloor)).c_str(),
                percent(all.located, all.ours.faults), 10 * percent(all.falsePairs, all.ours.runs),
                10 * percent(all.falsePasses, all.ours.runs), all.mostRounds);
    std::fflush(stdout);
    met = met && all.meetsTargets();
  }
  std::printf("\nFalse alarms, pairs and passes are per 1,000 runs. The targets are %s.\n", met ? "met" : "MISSED");
  return met;
}

}  // namespace
}  // namespace busbar::simulation

int main(int argc, char** argv) {
  const int64_t percent = argc > 1 ? busbar::parseInteger(argv[1]).value_or(0) : 100;
  if (percent >= 1 && percent <= 100000) return busbar::simulation::scoreAllSizes(percent) ? 0 : 1;
  std::fputs("usage: simulation [PERCENT of the trials, from 1 to 100000]\n", stderr);
  return 2;
}
