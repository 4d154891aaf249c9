// Models of two other ways to find bad nodes. Each runs a collective over pairs of whole nodes, in two rounds, and
// returns the nodes that it blames.
#pragma once

#include "tests/simulation/world.h"

namespace busbar::simulation {

// DLRover's: the slowest then meet the fastest, and a node whose better time is over twice the median is blamed.
std::vector<int> blameByTwiceTheMedian(World world);

// Those under 85% of the healthy speed, which the rule is told, meet a node that passed and are blamed if still under.
std::vector<int> blameByFixedFloor(World world);

}  // namespace busbar::simulation
