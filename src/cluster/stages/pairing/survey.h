// The rounds between nodes that every check runs, whatever it finds.
#pragma once

#include "cluster/stages/pairing/matchings.h"

namespace busbar::cluster {

using PlannedRound = std::vector<PlannedPair>;

// Inside NVLink domains; inside leaves; twice across, under full load; and inside leaves again, so that the latest word
// on every host is one with no uplink in the way.
std::vector<PlannedRound> surveyRounds(const Fabric& fabric);

// Each with a host of its own leaf, or with its neighbour by name if there is no topology.
PlannedRound leafRound(const Fabric& fabric, int turn);
// All nodes at once across the uplinks of this tier and of none higher, or far apart if there is no topology.
PlannedRound loadRound(const Fabric& fabric, int tier, int turn);
// The same, but each switch sends all its flows to one other, so that those can be compared with each other.
PlannedRound switchToSwitchRound(const Fabric& fabric, int tier, int turn);
// A turn for each of the first of those switches, in which only its hosts run, with partners from all the others. As
// each host has one partner in a round, a third of the switches get one.
PlannedRound fanOutRound(const Fabric& fabric, int tier, std::vector<int> sets);
PlannedRound domainRound(const Fabric& fabric, int turn);

// A round of the round-robin of all nodes. Trays of one domain meet over NVLink if they cannot avoid it.
PlannedRound allPairsRound(const Fabric& fabric, int round);

}  // namespace busbar::cluster
