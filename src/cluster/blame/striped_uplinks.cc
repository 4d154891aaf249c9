#include "cluster/blame/striped_uplinks.h"

#include <algorithm>

#include "cluster/blame/striped_loads.h"
#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {
bool acceptsWeakestUnderStripes(int tier, const Scene& scene, UplinkFaults& faults) {
  std::optional<Shortfall> weakest = weakestUnderStripes(tier, scene);
  if (!weakest) return false;
  if (weakest->score < kSure && faults.shortfalls.empty()) faults.askToStripe(tier, weakest->roundToRepeat);
  if (weakest->score < kMustNotPass) return false;
  if (scene.fabric.tiers().empty()) {
    acceptSpine(*weakest, scene, faults);
  } else {
    acceptShortfall(*weakest, scene, faults);
  }
  return true;
}

void weighStripedUplinks(int tier, const Scene& scene, UplinkFaults& faults) {
  int laggards = 0;
  while (laggards < kMostLaggards && acceptsWeakestUnderStripes(tier, scene, faults)) ++laggards;
  // The host that rested in the first has left its switch room to spare.
  const bool ranOnce = scene.observations.stripedRuns.back().round == 1;
  if (ranOnce && scene.fabric.size() % 2 == 1 && scene.fabric.tiers()[tier].sets().size() > 2) faults.askToStripe(tier);
  const Table table = tableOf(tier, scene);
  if (table.empty()) return;
  const Load rest = sumOf(table.at(kEverything));
  if (rest.asked > 0) acceptCollisions(tier, rest.level(), scene, faults);
}

void weighStripedRails(int tier, const Scene& scene, UplinkFaults& faults) {
  const std::optional<Shortfall> weakest = weakestUnderStripes(tier, scene);
  if (!weakest || weakest->rail == kAllRails || weakest->score <= kWorthRetest) return;
  if (weakest->score < kSure) faults.askToStripe(tier, weakest->roundToRepeat);
  if (weakest->score >= 0) acceptShortfall(*weakest, scene, faults);
}

}  // namespace busbar::cluster::blame
