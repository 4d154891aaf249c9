// The best round flatters a switch if the topology is wrong about one of its hosts, as that one's flow may pass no
// uplink. So the survey's worst round runs again, and only the same pairs can clear it.
#pragma once

#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {

// The switch that fell furthest short in a round, of those that no rerun has cleared.
std::optional<Shortfall> worstLoadOf(const Table& table, int tier, const Scene& scene);

// Sure once it has been short often enough on pooled uplinks. Nothing if routes collide there.
std::optional<Shortfall> judgedByReruns(Shortfall worst, const Table& table, const Scene& scene);

}  // namespace busbar::cluster::blame
