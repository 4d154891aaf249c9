// A round in which the pairs of an earlier load exchange again, each flow striped over many connections.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/model/probe.h"

namespace busbar::cluster {

// Nothing unless the analysis asks for one, and it could tell something.
std::optional<Round> planStripedLoad(const blame::Analysis& speeds, const Evidence& evidence);

}  // namespace busbar::cluster
