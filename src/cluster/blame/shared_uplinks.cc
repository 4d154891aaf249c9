#include "cluster/blame/shared_uplinks.h"

#include <algorithm>

namespace busbar::cluster::blame {
namespace {

// At full speed. It takes two of its hosts, as the topology may be wrong about one.
bool letsFlowsThrough(const WeakUplinks& weak, double slow) {
  std::set<int> hosts;
  for (const Meeting* flow : weak.part->meetings) {
    bool isFast = flow->bestShare(weak.rail) >= slow;
    forRuns(*flow, weak.rail, kAllTests, [&](const Run& run) { isFast &= run.share >= slow; });
    if (isFast) hosts.insert(flow->nodes[weak.part->has(flow->nodes[0]) ? 0 : 1]);
  }
  return hosts.size() >= std::min<size_t>(2, weak.part->nodes.size());
}

}  // namespace

Exchanges Exchanges::inOwnLeafOf(const Theory& host) {
  Exchanges exchanges;
  for (const Meeting* meeting : host.part->meetings) {
    if (!meeting->isExposed()) exchanges.add(*meeting, host.rail);
  }
  return exchanges;
}

void Exchanges::add(const Meeting& flow, int rail) {
  RunningMean ofRails;
  forRuns(flow, rail, kExchangeOnly, [&](const Run& run) { ofRails.add(run.share); });
  if (ofRails.sum > 0) byMoment[{flow.round, flow.slice}].add(ofRails.value());
}

bool Exchanges::divideWith(const Exchanges& others, double capacity, const Observations& observations) const {
  const auto addsUp = [&](const auto& own) {
    const auto theirs = others.byMoment.find(own.first);
    return theirs != others.byMoment.end() && observations.areAlike(own.second.sum + theirs->second.sum, capacity);
  };
  return std::count_if(byMoment.begin(), byMoment.end(), addsUp) >= 2;
}

std::vector<WeakUplinks> weakUplinksOf(const Analysis& analysis) {
  std::vector<WeakUplinks> all;
  for (const Theory& theory : analysis.accepted) {
    if (theory.part->kind == PartKind::Uplinks && theory.symptom == Symptom::Slow && theory.score() > 0)
      all.push_back({theory.part, theory.rail});
  }
  for (const Shortfall& weak : analysis.uplinks.shortfalls) {
    if (weak.set == kWholeTier) continue;
    const int member = analysis.scene.fabric.tiers()[weak.tier].sets()[weak.set].nodes[0];
    for (const Part& part : analysis.parts) {
      if (part.kind == PartKind::Uplinks && part.nearest == weak.tier + 1 && part.has(member))
        all.push_back({&part, weak.rail});
    }
  }
  const auto holdsNobodyBack = [&](const WeakUplinks& weak) {
    return letsFlowsThrough(weak, analysis.observations.slow);
  };
  all.erase(std::remove_if(all.begin(), all.end(), holdsNobodyBack), all.end());
  return all;
}

}  // namespace busbar::cluster::blame
