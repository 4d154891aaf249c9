// On uplinks that act as one, a flow that is slower than its hosts passes a switch that is full. If that holds only
// with one host under another leaf, the topology is wrong about it.
#pragma once

#include "cluster/judge/fabric.h"
#include "cluster/model/assessment.h"

namespace busbar::cluster::blame {

// As the topology has it, or with that host moved.
Fabric fittedFabric(const Evidence& evidence);

// Nothing if none was moved.
void warnOfMovedHost(const Fabric& fabric, Assessment& assessment);

}  // namespace busbar::cluster::blame
