// A load of the survey runs again with each flow striped over many connections, which a hash spreads over the uplinks.
#pragma once

#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

// With fewer, as the user's settings may leave NCCL, collisions hardly even out.
constexpr int kFewestStripes = 16;

// The rounds that loaded the uplinks of this tier in full, reruns aside. The one that lost most comes first.
std::vector<int> fullLoadsOf(int tier, const Observations& observations);

// Each is put down to the first round that had the same pairs.
std::vector<StripedFlow> observeStripedFlows(const Evidence& evidence, const Observations& observations);

}  // namespace busbar::cluster::blame
