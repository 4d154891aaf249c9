// A run's share is its speed over what its ends should reach.
#pragma once

#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

// Sets the share of each probe that has a speed, and the share under which one is slow.
void setSharesOfSpeeds(const Evidence& evidence, Observations& observations);

}  // namespace busbar::cluster::blame
