// A process with many busy threads on one core is slow whatever its links are, and that is the launch's doing.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

// Replaces the findings that too few cores can explain with one that says so.
void foldIntoBinding(const Evidence& evidence, Assessment& assessment);

}  // namespace busbar::cluster
