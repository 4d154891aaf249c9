// Where routes collide, a load of all leaves can lose as much as missing uplinks do, as an exchange passes four links
// that the hash picks. One leaf that only sends, or only receives, meets little but its own uplinks.
#pragma once

#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {

std::vector<LeafFlow> observeLeafLoads(const Evidence& evidence, const Fabric& fabric);
bool wasLoadedAlone(int leaf, const Observations& observations);

// Nothing, unless a leaf has never carried over half of its due and has not been loaded by itself. That one is first.
std::vector<int> leavesForFirstLook(const Table& table, const Scene& scene);

struct LeafVerdict {
  std::optional<Shortfall> weakest{};  // of the leaves, their rails and the spine
  std::vector<int> leavesToLoad{};     // next, the most needed first
};

// `unluckiest` is the suspect that the loads of all leaves gave.
LeafVerdict judgeLeafLoads(const std::optional<Shortfall>& unluckiest, const Table& table, const Scene& scene);

// Of their tests, those in which all flows were slow alike, as on one full link.
size_t countOfEvenLeafLoads(const Observations& observations);

// Whether those loads rule out a spine of 2:1. Of only two leaves, one may have lost a quarter and look the same.
bool leafLoadsClearSpine(const Scene& scene);

}  // namespace busbar::cluster::blame
