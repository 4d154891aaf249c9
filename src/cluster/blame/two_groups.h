// Without a topology, the slow flows may still show which nodes are behind the weak uplinks.
#pragma once

#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

struct Flow {
  int a;
  int b;
  bool isSlow;
  int round;
};

// The smaller of two groups of nodes between which most flows are slow, and inside which few are. Empty if none is.
std::vector<int> findSlowGroup(const std::vector<Flow>& flows, int nodes);

}  // namespace busbar::cluster::blame
