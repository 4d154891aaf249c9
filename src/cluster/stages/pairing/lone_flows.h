// Under load, a slow cable or spine looks like one more collision. A flow that has its uplinks to itself tells.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/model/probe.h"

namespace busbar::cluster {

// One round, whose probes take turns. None unless some route was slower than its hosts.
std::optional<Round> planLoneFlows(const blame::Analysis& speeds, const Evidence& evidence);

// Those whose finding, or doubt, would be put down to their own collisions if each of their rails were fast alone.
std::set<int> hostsToRunRailByRail(const blame::Analysis& speeds);

}  // namespace busbar::cluster
