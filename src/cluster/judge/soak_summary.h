// Folds a round of the soak into the evidence's SoakLog.
#pragma once

#include "cluster/model/evidence.h"

namespace busbar::cluster {

void foldIntoSoak(const std::vector<Measurement>& ofRound, double secondsUnderLoad, Evidence& evidence);

}  // namespace busbar::cluster
