// Under load, a slow cable or spine looks like one more collision. A flow that has its uplinks to itself tells.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/model/probe.h"

namespace busbar::cluster {

// One round, whose probes take turns. None unless some route was slower than its hosts.
std::optional<Round> planLoneFlows(const blame::Analysis& speeds, const Evidence& evidence);

}  // namespace busbar::cluster
