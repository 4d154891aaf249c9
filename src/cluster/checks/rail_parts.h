// The ends of the rails, which several checks judge.
#pragma once

#include "cluster/checks/parts.h"

namespace busbar::cluster {

// The nodes that have a partner by this route.
std::vector<int> nodesOnRoute(Route route, const Evidence& evidence);
// Why no rail takes this route; "" if some do.
std::string whyNoRails(Route route, const Evidence& evidence);

// Each end of each rail of those nodes, with its runs: Scope::Rail has two ends to a rail, and Scope::Duplex one.
Parts railParts(Scope scope, Route route, Metric metric, const Evidence& evidence);
// The same of a node's loops from NIC to NIC.
Parts loopParts(const Evidence& evidence);
bool loopsNics(const Evidence& evidence);

// Whether a finding is about the links of this route, or the ports that they start from.
bool isOnRoute(const Finding& finding, Route route);
// Whether it is about switches that the flows of several nodes share.
bool isOfUplinks(const Finding& finding);

// "16 rails".
std::string railsIn(const Parts& parts);

}  // namespace busbar::cluster
