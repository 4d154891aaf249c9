// An exchange loads the uplinks more than a send does, on the same routes. So if several sends through one leaf were
// slow at one moment, and their exchanges fast, other traffic was in their way. Once is too little for a finding.
#pragma once

#include "cluster/blame/meetings.h"
#include "cluster/model/assessment.h"

namespace busbar::cluster::blame {

// Of the first such burst, unless congestion has been named.
void warnOfBurst(const Observations& speeds, const Fabric& fabric, Assessment& assessment);

}  // namespace busbar::cluster::blame
