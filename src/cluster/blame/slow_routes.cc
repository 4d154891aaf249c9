#include "cluster/blame/slow_routes.h"

#include <algorithm>
#include <cmath>

#include "cluster/blame/findings.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// Distance takes part of the tolerance from all rails of a pair alike.
bool lags(double share, double usual, double tolerance) {
  return share < std::min(1 - tolerance, (1 - tolerance / 2) * usual);
}

bool allLag(const std::vector<LoneFlow>& flows, const Criteria& criteria) {
  const double limit = (1 - criteria.tolerance) / criteria.spineRatio();
  return std::all_of(flows.begin(), flows.end(),
                     [&](const LoneFlow& flow) { return flow.isControl || flow.share() < limit; });
}

struct BestShares {
  std::map<std::pair<NodePair, int>, double> byPairAndRound{};
  std::set<NodePair> pairsOfSeveralRails{};
  double ofAll = 0;

  explicit BestShares(const std::vector<LoneFlow>& flows) {
    for (const LoneFlow& flow : flows) {
      if (flow.isControl) continue;
      double& best = byPairAndRound[{flow.pair, flow.round}];
      best = std::max(best, flow.share());
      ofAll = std::max(ofAll, flow.share());
      if (flow.rail > 0) pairsOfSeveralRails.insert(flow.pair);
    }
  }
  double ofPairOf(const LoneFlow& flow) const { return byPairAndRound.at({flow.pair, flow.round}); }
};

// A flow that ran alone had the whole NIC, so it is due what the best such flow of like hosts reached on that rail.
void raiseDuesOfSharedNics(std::vector<LoneFlow>& flows, double tolerance) {
  std::map<int, LoneFlow> bestOfRail;
  for (const LoneFlow& flow : flows) {
    if (flow.sharesItsNic() && flow.best > bestOfRail[flow.rail].best) bestOfRail[flow.rail] = flow;
  }
  for (LoneFlow& flow : flows) {
    const LoneFlow& best = bestOfRail[flow.rail];
    if (flow.runs > 1 && std::abs(flow.due - best.due) < tolerance * best.due) flow.due = best.best;
  }
}

// Of each leaf that all the flows pass.
std::vector<Component> commonUplinksOf(const std::vector<LoneFlow>& flows, const Fabric& fabric) {
  const Partition& leaves = fabric.localSets(Route::Network);
  std::vector<Component> uplinks;
  for (const int node : {flows[0].pair.first, flows[0].pair.second}) {
    const auto passesIt = [&](const LoneFlow& flow) {
      return leaves.together(node, flow.pair.first) || leaves.together(node, flow.pair.second);
    };
    if (!std::all_of(flows.begin(), flows.end(), passesIt)) continue;
    const Component component = uplinksOf(leaves.setOf(node), 0, fabric);
    if (component.kind == ComponentKind::Uplinks) uplinks.push_back(component);
  }
  return uplinks;
}

// A slow cable gives the same speed each time. What other traffic leaves does not.
bool mostWaver(const std::vector<LoneFlow>& flows) {
  const auto wavers = [](const LoneFlow& flow) {
    return median(flow.soloSpeeds) < (1 - 2 * kRepeatability) * flow.best;
  };
  return 2 * static_cast<size_t>(std::count_if(flows.begin(), flows.end(), wavers)) > flows.size();
}

double shareThatPasses(const Component& uplinks, const std::vector<LoneFlow>& flows) {
  RunningMean passes;
  for (const LoneFlow& flow : flows) {
    if (!flow.isControl) passes.add(overlap(uplinks.nodes, {flow.pair.first, flow.pair.second}) ? 1 : 0);
  }
  return passes.value();
}

// The slowest flow comes first.
Finding findingOf(const std::vector<LoneFlow>& slowOnes, const std::vector<LoneFlow>& all, const Fabric& fabric) {
  Finding finding{Symptom::Slow, {ComponentKind::Spine}, false, Pattern::SlowRoutes, Scope::Lone};
  const std::vector<Component> uplinks = commonUplinksOf(slowOnes, fabric);
  if (!uplinks.empty()) {
    finding.component = uplinks[0];
    finding.alternatives = {uplinks.begin() + 1, uplinks.end()};
  }
  std::set<int> rails;
  std::set<NodePair> pairs;
  for (const LoneFlow& flow : slowOnes) {
    rails.insert(flow.rail);
    pairs.insert(flow.pair);
  }
  // The flows that meet a slow spine may all happen to pass one leaf, as many of the others do.
  const auto pairsByChance = [&] { return std::pow(shareThatPasses(uplinks[0], all), pairs.size()); };
  if (uplinks.size() > 1 || (uplinks.size() == 1 && pairsByChance() > std::exp(-kClear)))
    finding.alternatives.push_back({ComponentKind::Spine});
  finding.component.rails = {rails.begin(), rails.end()};
  finding.pairs = {pairs.begin(), pairs.end()};
  finding.failures = static_cast<int64_t>(slowOnes.size());
  finding.comparison = {Metric::Busbw, slowOnes[0].best, slowOnes[0].due};
  return finding;
}

// A pair that was slow on every rail, even alone, met a burst or has a host that has just turned slow.
void doubtSlowPairs(const std::vector<LoneFlow>& flows, double tolerance, Assessment& assessment) {
  const BestShares best(flows);
  std::set<int> nodes;
  for (const LoneFlow& flow : flows) {
    if (!flow.isControl && flow.runs > 1 && flow.rail > 0 && lags(best.ofPairOf(flow), best.ofAll, tolerance))
      nodes.insert({flow.pair.first, flow.pair.second});
  }
  if (!nodes.empty()) assessment.gaps.push_back({GapKind::Unconfirmed, {nodes.begin(), nodes.end()}, {}, Scope::Rail});
}

std::vector<Component> candidatesOf(const Finding& finding) {
  std::vector<Component> candidates = finding.alternatives;
  candidates.push_back(finding.component);
  return candidates;
}

bool areUplinksAmong(const Component& part, const std::vector<Component>& others) {
  const auto isIt = [&](const Component& other) { return other.kind == part.kind && other.nodes == part.nodes; };
  return part.kind == ComponentKind::Uplinks && std::any_of(others.begin(), others.end(), isIt);
}

bool mayBeOfSameUplinks(const Finding& one, const Finding& other) {
  const std::vector<Component> own = candidatesOf(one);
  return std::any_of(own.begin(), own.end(),
                     [&](const Component& part) { return areUplinksAmong(part, candidatesOf(other)); });
}

// A load may have told which of the two leaves it is, and on which rails.
void adoptWeakUplinks(Finding& slowRoutes, Assessment& assessment) {
  const std::vector<Component> candidates = candidatesOf(slowRoutes);
  const auto adopts = [&](const Component& weak) {
    if (!areUplinksAmong(weak, candidates) || !isAllOrOverlaps(weak.rails, slowRoutes.component.rails)) return false;
    slowRoutes.component = {ComponentKind::Uplinks, weak.nodes, weak.name, {}, slowRoutes.component.rails};
    unite(slowRoutes.component.rails, weak.rails);
    slowRoutes.alternatives.clear();
    return true;
  };
  for (const Gap& gap : assessment.gaps) {
    if (gap.uplinks) adopts(*gap.uplinks);
  }
  std::vector<Finding>& found = assessment.findings;
  const auto isAdopted = [&](const Finding& one) { return one.symptom == Symptom::Slow && adopts(one.component); };
  found.erase(std::remove_if(found.begin(), found.end(), isAdopted), found.end());
}

// A slow route looks like a lack of capacity, and allowing that would be the wrong advice. It also seems to come and
// go, as only some connections take it.
void removeEchoesOf(Finding& slowRoutes, Assessment& assessment) {
  const auto isOfCollisions = [](const Finding& warning) { return warning.pattern == Pattern::Collisions; };
  const bool routesCollide = std::any_of(assessment.warnings.begin(), assessment.warnings.end(), isOfCollisions);
  const std::vector<int>& rails = slowRoutes.component.rails;
  const auto isFalseCongestion = [&](const Finding& finding) {
    const Component& part = finding.component;
    const bool isOfItsRailsAlone =
        !part.rails.empty() && std::includes(rails.begin(), rails.end(), part.rails.begin(), part.rails.end());
    const bool mayBeItsPlace = mayBeOfSameUplinks(finding, slowRoutes) || (part.name.empty() && isOfItsRailsAlone);
    return finding.pattern == Pattern::Congestion && isAllOrOverlaps(part.rails, rails) &&
           (routesCollide || mayBeItsPlace);
  };
  const auto isEcho = [&](const Finding& finding) {
    return isFalseCongestion(finding) || (lacksCapacity(finding) && isAllOrOverlaps(finding.component.rails, rails));
  };
  std::vector<Finding>& found = assessment.findings;
  // But so may a lone host, during all the runs of some flows.
  for (const Finding& finding : found) {
    if (isEcho(finding) && !finding.alternatives.empty() && finding.alternatives[0].kind == ComponentKind::Host)
      offerHost(finding.alternatives[0].nodes[0], slowRoutes);
  }
  found.erase(std::remove_if(found.begin(), found.end(), isEcho), found.end());
  std::vector<Finding>& warnings = assessment.warnings;
  warnings.erase(std::remove_if(warnings.begin(), warnings.end(), isFalseCongestion), warnings.end());
  const auto isDoubtOfIt = [&](const Gap& gap) {
    return gap.uplinks && gap.uplinks->nodes == slowRoutes.component.nodes;
  };
  std::vector<Gap>& gaps = assessment.gaps;
  gaps.erase(std::remove_if(gaps.begin(), gaps.end(), isDoubtOfIt), gaps.end());
}

}  // namespace

ReachedSpeeds::ReachedSpeeds(const Evidence& evidence, const Fabric& fabric) : fabric_(fabric) {
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Duplex || !run.endedWell() || routeOf(run) != Route::Network) continue;
    for (const int node : run.nodes) {
      double& reached = byNodeAndRail_[{node, run.gpus[0]}];
      reached = std::max(reached, run.busbw());
    }
  }
}

LoneFlow ReachedSpeeds::flowOf(NodePair pair, int rail) const {
  const auto reachedBy = [&](int node) {
    const auto found = byNodeAndRail_.find({node, rail});
    return found == byNodeAndRail_.end() ? 0 : found->second;
  };
  LoneFlow flow{pair, rail, std::min(reachedBy(pair.first), reachedBy(pair.second))};
  flow.isControl = fabric_.distance(pair.first, pair.second, Route::Network) == Fabric::kSameLeaf;
  return flow;
}

std::vector<size_t> findLaggards(std::vector<LoneFlow>& flows, const Criteria& criteria) {
  raiseDuesOfSharedNics(flows, criteria.tolerance);
  const BestShares best(flows);
  const bool noneIsFast = allLag(flows, criteria);
  std::vector<size_t> laggards;
  for (size_t place = 0; place < flows.size(); ++place) {
    const LoneFlow& flow = flows[place];
    if (flow.isControl) continue;
    const double usual = best.pairsOfSeveralRails.count(flow.pair) > 0 ? best.ofPairOf(flow) : best.ofAll;
    if (flow.best > 0 && (noneIsFast || lags(flow.share(), usual, criteria.tolerance))) laggards.push_back(place);
  }
  std::stable_sort(laggards.begin(), laggards.end(),
                   [&](size_t a, size_t b) { return flows[a].share() < flows[b].share(); });
  return laggards;
}

void reportSlowRoutes(const Evidence& evidence, const Fabric& fabric, Assessment& assessment) {
  if (evidence.roundsOf(Scope::Lone) == 0) return;
  const ReachedSpeeds reached(evidence, fabric);
  std::vector<LoneFlow> flows;
  std::vector<const Measurement*> firstRuns;
  std::map<std::array<int, 3>, size_t> placeByRoundAndEnd;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Lone || !run.endedWell()) continue;
    const auto [entry, isNew] = placeByRoundAndEnd.try_emplace({run.round, run.nodes[0], run.gpus[0]}, flows.size());
    if (isNew) {
      flows.emplace_back(reached.flowOf({run.nodes[0], run.nodes[1]}, run.gpus[0])).round = run.round;
      firstRuns.push_back(&run);
    }
    LoneFlow& flow = flows[entry->second];
    flow.best = std::max(flow.best, run.busbw());
    if (++flow.runs > 1) flow.soloSpeeds.push_back(run.busbw());
  }
  const std::vector<size_t> laggards = findLaggards(flows, evidence.criteria);
  // A lack of capacity that has been found already may slow them all.
  std::vector<Finding>& found = assessment.findings;
  if (std::any_of(found.begin(), found.end(), lacksCapacity) && allLag(flows, evidence.criteria)) return;

  std::vector<LoneFlow> slowOnes;
  const Measurement* ofSlowest = nullptr;
  for (const size_t place : laggards) {
    if (flows[place].runs < kRunsOfSlowFlow) continue;
    if (slowOnes.empty()) ofSlowest = firstRuns[place];
    slowOnes.push_back(flows[place]);
  }
  if (ofSlowest == nullptr) return doubtSlowPairs(flows, evidence.criteria.tolerance, assessment);
  Finding finding = findingOf(slowOnes, flows, fabric);
  finding.runs = static_cast<int64_t>(flows.size());
  finding.test = ofSlowest->test;
  finding.transport = ofSlowest->transport;
  if (mostWaver(slowOnes)) {
    finding.pattern = Pattern::Congestion;
    const auto isCongestion = [](const Finding& other) { return other.pattern == Pattern::Congestion; };
    if (std::any_of(found.begin(), found.end(), isCongestion)) return;
  }
  adoptWeakUplinks(finding, assessment);
  removeEchoesOf(finding, assessment);
  found.push_back(finding);
}

}  // namespace busbar::cluster::blame
