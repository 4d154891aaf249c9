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

Table tableOf(int tier, const Scene& scene, WhatIf change) {
  const Partition& switches = scene.fabric.tiers()[tier];
  Table table;
  for (const Meeting& flow : scene.observations.meetings) {
    if (flow.distance != tier + 1 || flow.rails.empty() || !(flow.hasExchanges() || flow.round == 0)) continue;
    const std::array sets{kWholeTier, switches.indexOf(flow.nodes[0]), switches.indexOf(flow.nodes[1])};
    const bool passes = change.bundle.set == sets[1] || change.bundle.set == sets[2];
    if (passes && change.factor == 0) continue;
    Load ofAllRails;
    for (int rail = 0; rail < flow.railCount(); ++rail) {
      Load load = loadOf(flow, rail);
      if (passes && (change.bundle.rail == kAllRails || change.bundle.rail == rail)) load.carried *= change.factor;
      ofAllRails += load;
      for (const int set : sets) table[{set, rail}][{flow.round, flow.slice}] += load;
    }
    for (const int set : sets) table[{set, kAllRails}][{flow.round, flow.slice}] += ofAllRails;
  }
  return table;
}

}  // namespace busbar::cluster::blame
