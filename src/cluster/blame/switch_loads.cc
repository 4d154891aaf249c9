#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {

Load loadOf(const Meeting& flow, int rail) {
  Load load;
  forRuns(flow, rail, kExchangeOnly, [&](const Run& run) {
    const float carried = std::min(run.share, run.limit);
    if (run.symptom == Symptom::Slow && !run.isWhollyExplained()) load += {run.limit, carried, carried};
  });
  return load;
}

void noteChanges(const Loads& loads, double slow, Shortfall& shortfall) {
  const Load best = bestOf(loads);
  for (const auto& [moment, load] : loads) {
    // Weak uplinks carry the same in each round that fills them. In a light one, weak partners may hold them back.
    const bool fillsThem = load.asked >= std::max(best.carried, 0.75 * best.asked);
    shortfall.mayBeTenants |= fillsThem && load.carried < std::sqrt(slow) * best.carried;
    // No route changes while its connections last.
    const auto first = loads.find({moment.first, 0});
    if (first == loads.end()) continue;
    const auto [least, most] = std::minmax(first->second.carried, load.carried);
    shortfall.isCongestion |= least < slow * most;
  }
}

Table tableOf(int tier, const Scene& scene, WhatIf change) {
  const Partition& switches = scene.fabric.tiers()[tier];
  std::map<std::pair<int, Moment>, std::vector<Load>> bySet;  // for each rail, and last for all
  for (const Meeting& flow : scene.observations.meetings) {
    if (!isOfTable(flow, tier)) continue;
    const std::array sets{kWholeTier, switches.indexOf(flow.nodes[0]), switches.indexOf(flow.nodes[1])};
    const bool passes = change.bundle.set == sets[1] || change.bundle.set == sets[2];
    if (passes && change.factor == 0) continue;
    std::vector<Load> loads(scene.observations.rails + 1);
    for (int rail = 0; rail < flow.railCount(); ++rail) {
      loads[rail] = loadOf(flow, rail);
      if (passes && (change.bundle.rail == kAllRails || change.bundle.rail == rail))
        loads[rail].carried *= change.factor;
      loads.back() += loads[rail];
    }
    for (const int set : sets) {
      std::vector<Load>& sums = bySet.try_emplace({set, {flow.round, flow.slice}}, loads.size()).first->second;
      for (size_t lane = 0; lane < loads.size(); ++lane) sums[lane] += loads[lane];
    }
  }
  Table table;
  for (const auto& [key, sums] : bySet) {
    for (int rail = kAllRails; rail < scene.observations.rails; ++rail) {
      Loads& loads = table[{key.first, rail}];
      loads.emplace_hint(loads.end(), key.second, rail == kAllRails ? sums.back() : sums[rail]);
    }
  }
  return table;
}

}  // namespace busbar::cluster::blame
