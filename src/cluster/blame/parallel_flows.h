// Flows between the same two switches, at the same time. On pooled uplinks that share fairly they are alike, whatever
// each switch carries, though flows to different switches may differ as widely as collisions make them.
#pragma once

#include "cluster/blame/theory.h"

namespace busbar::cluster::blame {

// How many sets of them were slow, if all those were alike. One host may be odd, as the topology may be wrong about it.
std::optional<int> countOfParallelFlowsIfAlike(int tier, const Scene& scene);

// A load under which some of them differed, by its first round, or 0. One that was never repeated goes first.
int loadOfUnlikeFlows(int tier, const Scene& scene);

}  // namespace busbar::cluster::blame
