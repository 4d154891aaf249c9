// What is owed whichever check provides it: each of the user's gates, the network between nodes, and some speed.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

// Adds a check that is not judged for each of those that the list lacks.
void addUnmetDues(const Evidence& evidence, Assessment& assessment);

}  // namespace busbar::cluster
