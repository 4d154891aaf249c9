// Folds a round of the soak into the evidence's SoakLog, and judges that log.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

void foldIntoSoak(const std::vector<Measurement>& ofRound, double secondsUnderLoad, Evidence& evidence);

void judgeSoak(const Evidence& evidence, Assessment& assessment);

}  // namespace busbar::cluster
