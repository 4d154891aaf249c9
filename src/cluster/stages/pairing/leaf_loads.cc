#include "cluster/stages/pairing/leaf_loads.h"

#include <algorithm>

#include "cluster/judge/lists.h"
#include "cluster/stages/pairing/matchings.h"

namespace busbar::cluster {
namespace {

// The first of them, and those after it for as long as the other leaves have a partner for each host.
std::vector<int> leavesThatFit(const std::vector<int>& wanted, const Fabric& fabric) {
  constexpr size_t kMostLeaves = 8;
  std::vector<int> leaves;
  size_t hosts = 0;
  for (const int leaf : wanted) {
    const size_t more = fabric.tiers()[0].sets()[leaf].nodes.size();
    if (!leaves.empty() && (leaves.size() == kMostLeaves || 2 * (hosts + more) > fabric.nodes().size())) continue;
    leaves.push_back(leaf);
    hosts += more;
  }
  return leaves;
}

// One host of each other leaf, then a second, so that a load spreads over them. The order moves with `turn`, as some
// routes depend on the two hosts alone.
std::vector<int> partnersFor(const std::vector<int>& loaded, const Partition& leaves, size_t turn) {
  std::multimap<size_t, int> byPlace;
  for (size_t step = 0; step < leaves.sets().size(); ++step) {
    const size_t leaf = (step + turn) % leaves.sets().size();
    if (isAmong(static_cast<int>(leaf), loaded)) continue;
    const std::vector<int>& hosts = leaves.sets()[leaf].nodes;
    for (size_t place = 0; place < hosts.size(); ++place) byPlace.emplace(place, hosts[(place + turn) % hosts.size()]);
  }
  std::vector<int> partners;
  for (const auto& [place, host] : byPlace) partners.push_back(host);
  return partners;
}

}  // namespace

std::optional<Round> planLeafLoads(const blame::Analysis& speeds, const Evidence& evidence) {
  const Fabric& fabric = speeds.scene.fabric;
  if (!speeds.uplinks.nextLoad) return std::nullopt;
  const std::vector<int> loaded = leavesThatFit(speeds.uplinks.nextLoad->leaves, fabric);
  // After a hang the check fails anyway, and each takes its time.
  const auto hasFailed = [](const Measurement& run) { return run.scope == Scope::Leaf && !run.endedWell(); };
  if (loaded.empty() || std::any_of(evidence.measurements.begin(), evidence.measurements.end(), hasFailed))
    return std::nullopt;
  const Partition& leaves = fabric.tiers()[0];
  std::vector<int> partners = partnersFor(loaded, leaves, evidence.roundsOf(Scope::Leaf));
  // A slow partner would lighten the load.
  for (const blame::Theory& theory : speeds.accepted) {
    if (theory.isCulprit())
      partners.erase(std::remove(partners.begin(), partners.end(), theory.part->nodes[0]), partners.end());
  }
  std::vector<PlannedPair> pairs;
  for (const int leaf : loaded) {
    const int turn = pairs.empty() ? 0 : pairs.back().turn + 1;
    for (const int host : leaves.sets()[leaf].nodes) {
      // A flow that goes higher could collide there.
      const auto partner = std::find_if(partners.begin(), partners.end(), [&](int other) {
        return fabric.distance(host, other, Route::Network) == 1 && fabric.canPair(host, other, Route::Network);
      });
      if (partner == partners.end()) continue;
      pairs.push_back({host, *partner, Route::Network, turn});
      partners.erase(partner);
    }
  }
  if (pairs.empty()) return std::nullopt;
  Round round = roundOfPairs(pairs, evidence, PairTests::SendsOnly);
  for (Probe& probe : round.probes) {
    for (Measurement& test : probe.tests) test.scope = Scope::Leaf;
  }
  return round;
}

}  // namespace busbar::cluster
