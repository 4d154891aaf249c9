// The runs in logs of nccl-tests: one check for each kind of run.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

void addChecksOfLogs(const Evidence& evidence, Assessment& assessment);

}  // namespace busbar::cluster
