// What the measurements between nodes amount to, whoever is at fault: the rungs of the ladder, and what they left out.
#pragma once

#include "cluster/judge/fabric.h"
#include "cluster/model/assessment.h"

namespace busbar::cluster {

void addLinkRungs(const Evidence& evidence, const Fabric& fabric, Assessment& assessment);
void addLinkGaps(const Evidence& evidence, const Fabric& fabric, Assessment& assessment);

}  // namespace busbar::cluster
