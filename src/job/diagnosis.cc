#include "job/diagnosis.h"

#include <set>

#include "util/text.h"

namespace busbar {
namespace {

using ByPhase = std::map<std::string, std::vector<int>>;

struct Standings {
  std::vector<int> missing;
  ByPhase behind;  // at the lowest step, if others have passed it: those in between only wait for these
  ByPhase waiting;
};

Standings rankByStep(const Stall& stall) {
  std::set<uint64_t> steps;
  for (const auto& [process, position] : stall.seen) {
    if (position) steps.insert(position->step);
  }
  Standings standings;
  for (const auto& [process, position] : stall.seen) {
    if (!position) {
      standings.missing.push_back(process);
    } else {
      const bool last = steps.size() > 1 && position->step == *steps.begin();
      (last ? standings.behind : standings.waiting)[position->phase].push_back(process);
    }
  }
  return standings;
}

}  // namespace

Failure diagnose(const Stall& stall, const Roster& roster) {
  const Standings standings = rankByStep(stall);
  Failure failure{kExitTimeout, "timeout in " + stall.phase};
  failure.headline = format("Test timeout (%ds) in %s", stall.seconds, stall.phase.c_str());
  std::vector<std::string>& lines = failure.details;
  if (!standings.missing.empty()) {
    const bool joined = !roster.nodesOf(standings.missing).empty();
    const std::string missing = roster.describe(standings.missing);
    failure.cause += joined ? ": no answer from " + missing : ": " + missing + " never joined";
    lines.push_back("Missing: " + missing + (joined ? ", stopped, killed or cut off." : ", never joined."));
  }
  std::vector<int> allBehind;
  for (const auto& [phase, processes] : standings.behind) {
    lines.push_back("Behind: " + roster.describe(processes) + ", still in " + phase + ".");
    allBehind.insert(allBehind.end(), processes.begin(), processes.end());
  }
  if (standings.missing.empty() && !allBehind.empty()) failure.cause += ": waiting for " + roster.describe(allBehind);
  for (const auto& [phase, processes] : standings.waiting) {
    lines.push_back("Waiting: " + roster.describe(processes) + ", in " + phase + ".");
  }
  if (standings.missing.empty() && stall.seen.size() > 1) {
    lines.emplace_back("All processes answer, so suspect the network or a GPU. cluster_check finds which.");
  }
  if (!stall.obstacle.empty()) lines.push_back(stall.obstacle);
  return failure;
}

}  // namespace busbar
