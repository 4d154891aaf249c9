// On uplinks that act as one, a flow that is slower than its hosts passes a switch that is full. If that holds only
// with a host under another leaf, or with two hosts swapped, the topology is wrong about them.
#pragma once

#include "cluster/judge/fabric.h"
#include "cluster/model/assessment.h"

namespace busbar::cluster::blame {

// As the topology has it, or with those hosts moved.
Fabric fittedFabric(const Evidence& evidence);

void warnOfMovedHosts(const Fabric& fabric, Assessment& assessment);

}  // namespace busbar::cluster::blame
