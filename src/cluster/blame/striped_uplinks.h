// What the weakest uplinks under striped loads come to: a shortfall, another load, or only collisions.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

// Where routes are hashed. Returns whether the weakest must not pass, and so was accepted.
bool acceptsWeakestUnderStripes(int tier, const Scene& scene, UplinkFaults& faults);
// The same for each switch of a known tier in turn. What the rest lose is put down to collisions.
void weighStripedUplinks(int tier, const Scene& scene, UplinkFaults& faults);
// Plain flows share pooled uplinks so unevenly that a weak rail may hide among them.
void weighStripedRails(int tier, const Scene& scene, UplinkFaults& faults);

}  // namespace busbar::cluster::blame
