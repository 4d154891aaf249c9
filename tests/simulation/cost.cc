#include "tests/simulation/cost.h"

#include <sys/resource.h>

#include <cstdio>
#include <ctime>

#include "tests/worlds/trial.h"

namespace busbar::cluster::test {
namespace {

constexpr const char* kCostHeading =
    "| World | Scenario | Topology | Planner and judge | The world |\n|---|---|---|---|---|";

double cpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Trial firstTrialOf(const WorldKind& kind, int nodes, std::string_view scenario, bool givesTopology) {
  for (uint64_t seed = 0;; ++seed) {
    Trial trial = makeTrial(kind, nodes, seed);
    if (trial.scenario->name == scenario && trial.world.design().givesTopology == givesTopology) return trial;
  }
}

// Returns the seconds of the planner and the judge.
double printCostOf(Trial trial, bool allPairs) {
  Evidence evidence = trial.evidence();
  evidence.method.allPairs = allPairs;
  double ofWorld = 0;
  const auto prober = [&](const Round& round) {
    const double before = cpuSeconds();
    std::vector<Measurement> results = trial.world.run(round);
    ofWorld += cpuSeconds() - before;
    return results;
  };
  const double start = cpuSeconds();
  investigate(evidence, prober, [] {});
  assess(evidence);
  const double ofJudge = cpuSeconds() - start - ofWorld;
  std::printf("| %s | %s | %s | %.3g s | %.3g s |\n", trial.kind->name, trial.scenario->name,
              trial.world.design().givesTopology ? "given" : "withheld", ofJudge, ofWorld);
  std::fflush(stdout);
  return ofJudge;
}

}  // namespace

bool printCosts(int nodes) {
  constexpr double kMostSeconds = 10;
  std::puts(kCostHeading);
  double worst = 0;
  for (const char* key : {"leaves2", "ecmp", "tenants"}) {
    for (const char* scenario : {"healthy", "slow hosts", "most hosts"}) {
      for (const bool givesTopology : {true, false})
        worst = std::max(worst, printCostOf(firstTrialOf(*worldKindOf(key), nodes, scenario, givesTopology), false));
    }
  }
  return worst < kMostSeconds;
}

bool printCostOfAllPairs(int nodes) {
  constexpr double kMostSeconds = 120;
  constexpr double kMostGibibytes = 4;
  std::puts(kCostHeading);
  const double seconds = printCostOf(firstTrialOf(*worldKindOf("leaves1"), nodes, "slow hosts", true), true);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double gibibytes = static_cast<double>(usage.ru_maxrss) / (1 << 20);
  std::printf("\nAt most %.2f GiB of memory.\n", gibibytes);
  return seconds < kMostSeconds && gibibytes < kMostGibibytes;
}

}  // namespace busbar::cluster::test
