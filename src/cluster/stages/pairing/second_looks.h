// After --all-pairs, which sends only once each way, and under full load: the pairs that must meet again.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/stages/pairing/survey.h"

namespace busbar::cluster {

// Call it again once those rounds have run, until it returns none.
std::vector<PlannedRound> planSecondLooks(const blame::Analysis& speeds);

}  // namespace busbar::cluster
