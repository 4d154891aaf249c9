// Theories that win, and yet show no fault of their own.
#pragma once

#include "cluster/blame/analysis.h"

namespace busbar::cluster::blame {

// Whether it only repeats what is known: collisions, or the fault of a host or a switch that its runs pass.
// `theory` is one of those that the analysis accepted.
bool isEcho(const Theory& theory, const Analysis& analysis);
bool isEcho(const Shortfall& shortfall, const Analysis& analysis);
// Whether all that shows it is what the rails of each of those hosts may have done to each other.
bool mayBeOwnCollisionsOf(const std::set<int>& hosts, const Theory& theory, const Observations& observations);

// Whether it is others' traffic, on uplinks that are not expected to carry more.
bool isAllowedTraffic(const Theory& theory, const Analysis& analysis);
// Traffic comes and goes. Pairs that were slow without load, and never fast, may have slow hosts instead.
bool sticksToItsPairs(const Theory& theory, const Analysis& analysis);

// Whether its part was fast before, and since then no slower than the declared ratio allows.
bool isOnlyLoad(const Theory& theory, const Analysis& analysis);

// Whether some other part that tenants share comes and goes.
bool othersDipToo(const Theory& theory, const Analysis& analysis);

}  // namespace busbar::cluster::blame
