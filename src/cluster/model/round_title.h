// What a round is called, in the lines of progress and in the watchdog's diagnoses.
#pragma once

#include "cluster/model/probe.h"

namespace busbar::cluster {

// Such as "between nodes, round 2: 9 pairs".
std::string titleOf(const Round& round);

}  // namespace busbar::cluster
