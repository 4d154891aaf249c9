#include "cluster/blame/bursts.h"

#include <algorithm>

#include "cluster/blame/findings.h"

namespace busbar::cluster::blame {
namespace {

using Sends = std::vector<const Run*>;

// By round and test: one of each pair that was slow on all its rails.
std::map<std::pair<int, bool>, Sends> sendsSlowerThanTheirExchanges(const Observations& speeds) {
  std::map<std::pair<int, bool>, Sends> byMoment;
  for (const Meeting& meeting : speeds.meetings) {
    if (meeting.distance <= Fabric::kSameLeaf || !meeting.hasExchanges()) continue;
    if (bestSpeedOf(meeting, kAllRails, kExchangeOnly) < speeds.slow) continue;
    for (const Test test : {kThere, kBack}) {
      const float best = bestSpeedOf(meeting, kAllRails, 1U << test);
      const Run& send = meeting.rails[0][test];
      if (best > 0 && best < speeds.slow && send.share > 0)
        byMoment[{meeting.round, meeting.nodes[test] == meeting.nodesInOrder()[0]}].push_back(&send);
    }
  }
  return byMoment;
}

Finding warningOf(const Sends& sends, const NodeSet& leaf, const Fabric& fabric) {
  const Run& slowest =
      **std::min_element(sends.begin(), sends.end(), [](const Run* a, const Run* b) { return a->share < b->share; });
  const Measurement& run = *slowest.measurement;
  Finding warning{Symptom::Slow, uplinksOf(leaf, 0, fabric), false, Pattern::Congestion, Scope::Rail, run.test};
  warning.comparison = {Metric::Busbw, run.busbw(), run.busbw() / slowest.share, Reference::Unloaded};
  warning.runs = warning.failures = static_cast<int64_t>(sends.size());
  warning.transport = run.transport;
  warning.seconds = {run.startSeconds};
  return warning;
}

}  // namespace

void warnOfBurst(const Observations& speeds, const Fabric& fabric, Assessment& assessment) {
  constexpr size_t kFewestPairs = 3;
  const auto isCongestion = [](const Finding& finding) { return finding.pattern == Pattern::Congestion; };
  for (const std::vector<Finding>* list : {&assessment.findings, &assessment.warnings}) {
    if (std::any_of(list->begin(), list->end(), isCongestion)) return;
  }
  const Partition& leaves = fabric.localSets(Route::Network);
  for (const auto& moment : sendsSlowerThanTheirExchanges(speeds)) {
    const Sends& sends = moment.second;
    for (const int node : sends[0]->measurement->nodes) {
      const auto passesItsLeaf = [&](const Run* send) {
        return leaves.together(node, send->measurement->nodes[0]) || leaves.together(node, send->measurement->nodes[1]);
      };
      if (sends.size() >= kFewestPairs && !speeds.jitters && std::all_of(sends.begin(), sends.end(), passesItsLeaf))
        return assessment.warnings.push_back(warningOf(sends, leaves.setOf(node), fabric));
    }
  }
}

}  // namespace busbar::cluster::blame
