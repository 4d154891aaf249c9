// Pairs of nodes on all their rails: a survey, all pairs if that is asked for, retests of what is in doubt, and lone
// flows.
#include <algorithm>

#include "cluster/blame/bursts.h"
#include "cluster/blame/findings.h"
#include "cluster/blame/placement.h"
#include "cluster/blame/slow_routes.h"
#include "cluster/judge/link_summary.h"
#include "cluster/stages/pairing/lone_flows.h"
#include "cluster/stages/pairing/retests.h"
#include "cluster/stages/pairing/second_looks.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::between_nodes {
namespace {

constexpr int kMostRounds = 12;  // those of --all-pairs aside, which have no exchanges
constexpr int kMostRoundsOfFlows = 3;

int roundsWithExchanges(const Evidence& evidence) {
  int rounds = 0;
  int latest = 0;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope == Scope::Duplex && std::exchange(latest, run.round) != run.round) ++rounds;
  }
  return rounds;
}

// Each round tries new routes. A host of few rails needs several to meet a slow cable, and so does a small cluster
// whose routes collide.
bool needsLoneFlows(const blame::Analysis& speeds, const Evidence& evidence, int roundsLeft) {
  constexpr int kAmpleRuns = 200;
  const int rounds = evidence.roundsOf(Scope::Lone);
  if (rounds * speeds.observations.rails < kMostRoundsOfFlows) return true;
  const auto runs = std::count_if(evidence.measurements.begin(), evidence.measurements.end(),
                                  [](const Measurement& run) { return run.scope == Scope::Lone; });
  // A check that has used most of its rounds has no time for more.
  return speeds.uplinks.levelOfCollisions && roundsLeft > kMostRoundsOfFlows && runs < kAmpleRuns;
}

// They follow the retests, or come before the last two, so that no doubt keeps them from running.
bool isTimeForLoneFlows(const blame::Analysis& speeds, const Evidence& evidence, bool hasRetest, int roundsLeft) {
  const int rounds = evidence.roundsOf(Scope::Lone);
  if (rounds >= kMostRoundsOfFlows || (hasRetest && roundsLeft > 3)) return false;
  if (!hostsToRunRailByRail(speeds).empty()) return true;
  if (hasRetest && rounds > 0) return false;
  Assessment ofSpeeds;
  report(speeds, evidence, ofSpeeds);
  blame::reportSlowRoutes(evidence, speeds.scene.fabric, ofSpeeds);
  const std::vector<Finding>& found = ofSpeeds.findings;
  // So few flows were slow that they have more than one part in common.
  const auto isUnplaced = [](const Finding& finding) {
    return finding.pattern == Pattern::SlowRoutes && !finding.alternatives.empty();
  };
  if (std::any_of(found.begin(), found.end(), isUnplaced)) return true;
  // The advice to allow a ratio would hide a slow cable. As only some flows take that, it also looks like congestion.
  const auto mayBeSlowRoute = [](const Finding& finding) {
    return blame::isOfCapacity(finding) || (finding.pattern == Pattern::Congestion && finding.scope != Scope::Lone);
  };
  return needsLoneFlows(speeds, evidence, roundsLeft) && std::all_of(found.begin(), found.end(), mayBeSlowRoute);
}

std::vector<Round> plan(const Evidence& evidence) {
  const Fabric listed(evidence);
  if (listed.size() < 2) return {};
  const std::vector<PlannedRound> survey = surveyRounds(listed);
  const int done = evidence.roundsOf(Scope::Rail);
  const auto surveyed = static_cast<int>(survey.size());
  if (done < surveyed) return {roundOfPairs(survey[done], evidence)};

  const int allPairs = evidence.method.allPairs && listed.size() > 3 ? roundsToMeetAll(listed.size()) : 0;
  if (done < surveyed + allPairs)
    return {roundOfPairs(allPairsRound(listed, done - surveyed), evidence, PairTests::SendsOnly)};

  const int roundsLeft =
      kMostRounds - roundsWithExchanges(evidence) - evidence.roundsOf(Scope::Lone) - evidence.roundsOf(Scope::Striped);
  if (roundsLeft <= 0) return {};
  const Fabric fabric = blame::fittedFabric(evidence);
  const blame::Analysis speeds(blame::observeSpeeds(evidence, fabric), evidence, fabric);
  std::vector<Round> rounds;
  if (allPairs > 0 && roundsLeft == kMostRounds - surveyed) {
    for (const PlannedRound& pairs : planSecondLooks(speeds))
      rounds.push_back(roundOfPairs(pairs, evidence, PairTests::SendsOnly));
    if (!rounds.empty()) return rounds;
  }
  const blame::Analysis latencies(blame::observeLatencies(evidence, fabric), evidence, fabric);
  std::optional<Round> round = planRetest(speeds, latencies, evidence, roundsLeft);
  if (isTimeForLoneFlows(speeds, evidence, round.has_value(), roundsLeft)) {
    if (std::optional<Round> lone = planLoneFlows(speeds, evidence)) round = std::move(lone);
  }
  if (round) rounds.push_back(*round);
  return rounds;
}

void judge(const Evidence& evidence, Assessment& assessment) {
  const Fabric fabric = blame::fittedFabric(evidence);
  const blame::Analysis speeds(blame::observeSpeeds(evidence, fabric), evidence, fabric);
  // Flows that hang at random fit no topology, and some move always fits them better.
  if (!speeds.hasDeadSpine()) blame::warnOfMovedHosts(fabric, assessment);
  report(speeds, evidence, assessment);
  for (const auto observe : {blame::observeLatencies, blame::observeLogs})
    report(blame::Analysis(observe(evidence, fabric), evidence, fabric), evidence, assessment);
  blame::reportSlowRoutes(evidence, fabric, assessment);
  blame::warnOfBurst(speeds.observations, fabric, assessment);
  addLinkRungs(evidence, fabric, assessment);
  addLinkGaps(evidence, fabric, assessment);
}

}  // namespace

extern const Stage kStage{plan, judge};

}  // namespace busbar::cluster::between_nodes
