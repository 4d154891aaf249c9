// The burn-in: exchanges between changing pairs, for as long as --soak says.
#include <algorithm>

#include "cluster/blame/findings.h"
#include "cluster/judge/soak_summary.h"
#include "cluster/stages/pairing/survey.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::soak {
namespace {

// Twenty partners or more, and long enough with each that connecting leaves the links idle for little of the time.
double holdSecondsOf(const Method& method) {
  return std::clamp(method.soakSeconds / 20, std::min(1.0, method.soakSeconds), 30.0);
}

std::vector<Round> plan(const Evidence& evidence) {
  const Fabric fabric(evidence);
  const SoakLog log = evidence.soak.value_or(SoakLog{});
  if (fabric.size() < 2 || log.seconds >= evidence.method.soakSeconds) return {};
  const int turn = log.rounds;
  // Every third round is over NVLink, where there is any. In a small cluster a round-robin changes partners best.
  constexpr int kSmallCluster = 8;
  PlannedRound pairs;
  if (turn % 3 == 2) pairs = domainRound(fabric, turn / 3);
  if (pairs.empty() && fabric.size() > kSmallCluster)
    pairs = loadRound(fabric, std::max(static_cast<int>(fabric.tiers().size()) - 1, 0), turn);
  if (pairs.empty()) pairs = allPairsRound(fabric, turn);
  Round round = roundOfPairs(pairs, evidence, PairTests::ExchangeOnly);
  round.holdSeconds = holdSecondsOf(evidence.method);
  round.isSoak = true;
  return {round};
}

void summarise(const std::vector<Measurement>& ofRound, Evidence& evidence) {
  foldIntoSoak(ofRound, holdSecondsOf(evidence.method), evidence);
}

void judge(const Evidence& evidence, Assessment& assessment) {
  if (!evidence.soak) return;
  // What is always slow has its finding already, and drags its partners down.
  std::set<int> named;
  for (const Finding& finding : assessment.findings)
    named.insert(finding.component.nodes.begin(), finding.component.nodes.end());
  const Fabric fabric(evidence);
  report(blame::Analysis(blame::observeSoak(evidence, fabric, named), evidence, fabric), evidence, assessment);
}

}  // namespace

extern const Stage kStage{plan, judge, summarise};

}  // namespace busbar::cluster::soak
