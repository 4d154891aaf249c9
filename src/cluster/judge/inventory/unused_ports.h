// The compute ports that carried no probe, and so were not tested.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

void listUnusedPorts(const Evidence& evidence, Assessment& assessment);

}  // namespace busbar::cluster
