// The CPU time of planning and judging, apart from that of the world.
#pragma once

namespace busbar::cluster::test {

// Prints a table for clusters of this size. Returns whether all are within the target.
bool printCosts(int nodes);
bool printCostOfAllPairs(int nodes);

}  // namespace busbar::cluster::test
