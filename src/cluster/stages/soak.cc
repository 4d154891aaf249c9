// The burn-in: the GPUs compute while changing pairs of nodes exchange data, for as long as --soak says. A node that is
// alone runs its all-reduce instead.
#include <algorithm>
#include <numeric>

#include "cluster/blame/findings.h"
#include "cluster/blame/placement.h"
#include "cluster/judge/gpu_soak.h"
#include "cluster/judge/soak_summary.h"
#include "cluster/judge/threshold.h"
#include "cluster/stages/pairing/survey.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::soak {
namespace {

// Twenty partners or more, and long enough with each that connecting leaves the links idle for little of the time.
double holdSecondsOf(const Method& method) {
  return std::clamp(method.soakSeconds / 20, std::min(1.0, method.soakSeconds), 30.0);
}

Round roundBetweenNodes(const Fabric& fabric, int turn, const Evidence& evidence) {
  // Every third round is over NVLink, where there is any. In a small cluster a round-robin changes partners best.
  constexpr int kSmallCluster = 8;
  PlannedRound pairs;
  if (turn % 3 == 2) pairs = domainRound(fabric, turn / 3);
  // Full uplinks hide a host's dips, and make some of their own. Inside the leaves, only its own show.
  const int period = evidence.criteria.spineRatio() > 1 ? 2 : 4;
  if (pairs.empty() && (fabric.size() > kSmallCluster || !fabric.tiers().empty()) && turn % period == period - 1)
    pairs = leafRound(fabric, turn / period);
  if (pairs.empty() && fabric.size() > kSmallCluster)
    pairs = loadRound(fabric, std::max(static_cast<int>(fabric.tiers().size()) - 1, 0), turn);
  if (pairs.empty()) pairs = allPairsRound(fabric, turn);
  return roundOfPairs(pairs, evidence, PairTests::ExchangeOnly);
}

Round roundInsideNode(int node, const Evidence& evidence) {
  std::vector<int> gpus(evidence.nodes[node].gpus());
  std::iota(gpus.begin(), gpus.end(), 0);
  if (gpus.size() < 2) return {};
  return {{allReduceInside(node, gpus)}};
}

// It is fitted once, as the links idle meanwhile.
Fabric fabricOfRunningSoak(const Evidence& evidence) {
  return evidence.soak ? Fabric(evidence, evidence.soak->movedHosts) : blame::fittedFabric(evidence);
}

std::vector<Round> plan(const Evidence& evidence) {
  const Fabric fabric = fabricOfRunningSoak(evidence);
  const double soaked = evidence.soak ? evidence.soak->seconds : 0;
  if (fabric.size() == 0 || soaked >= evidence.method.soakSeconds) return {};
  Round round = fabric.size() == 1 ? roundInsideNode(fabric.nodes()[0], evidence)
                                   : roundBetweenNodes(fabric, evidence.soak ? evidence.soak->rounds : 0, evidence);
  for (const GpuId id : gpusToSoak(evidence)) round.gpuRuns.push_back({GpuTest::Soak, id});
  if (round.probes.empty() && round.gpuRuns.empty()) return {};
  round.holdSeconds = holdSecondsOf(evidence.method);
  round.isSoak = true;
  round.endsSoak = soaked + round.holdSeconds >= evidence.method.soakSeconds;
  return {round};
}

void summarise(const std::vector<Measurement>& ofLinks, const std::vector<GpuRun>& ofGpus, Evidence& evidence) {
  const double seconds = holdSecondsOf(evidence.method);
  const Fabric fabric = fabricOfRunningSoak(evidence);
  foldIntoSoak(ofLinks, seconds, !ofGpus.empty(), fabric, evidence);
  evidence.soak->movedHosts = fabric.moves();
  foldGpusIntoSoak(ofGpus, ofLinks, seconds, evidence);
}

// With no other node to compare it with, its dips may also be those of whatever else runs there.
void judgeLoneNode(int node, const NodeSoak& soak, Assessment& assessment) {
  if (soak.dippedMeetings == 0) return;
  Finding finding{Symptom::Unsteady, {ComponentKind::Host, {node}}};
  finding.scope = Scope::Duplex;
  finding.runs = soak.meetings;
  finding.failures = soak.dippedMeetings;
  for (const Dip& dip : soak.firstDips) finding.seconds.push_back(dip.startSeconds);
  const bool keepsDipping = soak.dippedMeetings >= kSlowRunsToBelieve && 10 * soak.dippedMeetings >= soak.meetings;
  (keepsDipping ? assessment.findings : assessment.warnings).push_back(finding);
}

void judge(const Evidence& evidence, Assessment& assessment) {
  if (!evidence.soak) return;
  const Fabric fabric = blame::fittedFabric(evidence);
  if (fabric.size() == 1) return judgeLoneNode(fabric.nodes()[0], evidence.soak->nodes[fabric.nodes()[0]], assessment);
  // What is always slow has its finding already, and drags its partners down.
  std::set<int> named;
  for (const Finding& finding : assessment.findings) {
    if (finding.pattern != Pattern::Miscabled)
      named.insert(finding.component.nodes.begin(), finding.component.nodes.end());
  }
  report(blame::Analysis(blame::observeSoak(evidence, fabric, named), evidence, fabric), evidence, assessment);
}

}  // namespace

extern const Stage kStage{plan, judge, summarise};

}  // namespace busbar::cluster::soak
