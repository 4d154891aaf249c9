#include "cluster/blame/parallel_flows.h"

#include <algorithm>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

struct ParallelFlow {
  std::array<int, 2> nodes;
  double share;
  int round;
};
using ParallelFlows = std::vector<ParallelFlow>;

constexpr int kNobody = -1;

std::vector<ParallelFlows> setsOf(int tier, const Scene& scene) {
  const Partition& switches = scene.fabric.tiers()[tier];
  std::map<std::array<int, 4>, ParallelFlows> byTimeAndEnds;
  for (const Meeting& meeting : scene.observations.meetings) {
    const Run& exchange = meeting.rails[0][kExchange];
    if (!scene.loadsUplinks(meeting, tier) || !exchange.ran()) continue;
    forRuns(meeting, kAllRails, kAllTests, [&](const Run& run) {
      if (run.symptom != Symptom::Slow || run.limit < 1) return;
      const std::vector<int>& nodes = run.measurement->nodes;
      int from = switches.indexOf(nodes[0]);
      int to = switches.indexOf(nodes[1]);
      // The node that an exchange names first has sent first.
      Test test = nodes == exchange.measurement->nodes ? kThere : kBack;
      if (run.measurement->scope == Scope::Duplex) test = kExchange;
      if (test == kExchange && to < from) std::swap(from, to);
      byTimeAndEnds[{meeting.round, test, from, to}].push_back(
          {meeting.nodes, run.evenShare * std::max(1.0F, run.again), meeting.round});
    });
  }
  std::vector<ParallelFlows> sets;
  for (auto& [key, flows] : byTimeAndEnds) sets.push_back(std::move(flows));
  return sets;
}

enum class Likeness { TellsNothing, Alike, Differ };

Likeness likenessOf(const ParallelFlows& flows, int leftOut, double slow) {
  constexpr double kAlikeShare = 0.92;
  std::vector<double> shares;
  for (const ParallelFlow& flow : flows) {
    if (flow.nodes[0] != leftOut && flow.nodes[1] != leftOut) shares.push_back(flow.share);
  }
  if (shares.size() < 2) return Likeness::TellsNothing;
  const double low = quantile(shares, 0.15);  // of many flows, chance slows one or two
  if (low >= slow) return Likeness::TellsNothing;
  return low >= kAlikeShare * quantile(shares, 1) ? Likeness::Alike : Likeness::Differ;
}

std::optional<int> countIfAlike(const std::vector<ParallelFlows>& sets, int leftOut, double slow) {
  constexpr int kAlikeSetsForEachOddOne = 8;  // chance halves a flow now and then
  std::map<Likeness, int> counts;
  for (const ParallelFlows& flows : sets) ++counts[likenessOf(flows, leftOut, slow)];
  if (counts[Likeness::Differ] > counts[Likeness::Alike] / kAlikeSetsForEachOddOne) return std::nullopt;
  return counts[Likeness::Alike];
}

}  // namespace

int loadOfUnlikeFlows(int tier, const Scene& scene) {
  const Observations& observations = scene.observations;
  int found = 0;
  for (const ParallelFlows& flows : setsOf(tier, scene)) {
    if (likenessOf(flows, kNobody, observations.slow) != Likeness::Differ) continue;
    found = observations.firstLike(flows[0].round);
    if (!observations.wasLoadRepeated(found)) break;
  }
  return found;
}

std::optional<int> countOfParallelFlowsIfAlike(int tier, const Scene& scene) {
  const double slow = scene.observations.slow;
  const std::vector<ParallelFlows> sets = setsOf(tier, scene);
  const auto differs = [&](const ParallelFlows& flows) { return likenessOf(flows, kNobody, slow) == Likeness::Differ; };
  const auto odd = std::find_if(sets.begin(), sets.end(), differs);
  if (odd == sets.end()) return countIfAlike(sets, kNobody, slow);
  // A misplaced host's flow is the fastest or the slowest.
  const auto isSlower = [](const ParallelFlow& a, const ParallelFlow& b) { return a.share < b.share; };
  const auto [slowest, fastest] = std::minmax_element(odd->begin(), odd->end(), isSlower);
  std::optional<int> most;
  for (const int node : {slowest->nodes[0], slowest->nodes[1], fastest->nodes[0], fastest->nodes[1]})
    most = std::max(most, countIfAlike(sets, node, slow));
  return most;
}

}  // namespace busbar::cluster::blame
