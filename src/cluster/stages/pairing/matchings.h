// Ways to put nodes in disjoint pairs. They depend on their arguments alone, so a check is the same every time.
#pragma once

#include "cluster/judge/fabric.h"
#include "cluster/model/probe.h"

namespace busbar::cluster {

using Matching = std::vector<NodePair>;

// Each with the next in the list or, in an odd `turn`, with the one before.
Matching pairNeighbours(const std::vector<int>& nodes, int turn);
// Each with one from the other half of the list. The halves move with `turn`.
Matching pairFarApart(std::vector<int> nodes, int turn);
// Each with a node of another set, as far as the sizes allow. A set's partners are spread over the other sets, so that
// one weak set does not make another look weak.
Matching pairAcross(std::vector<std::vector<int>> sets, int turn);

// A round-robin of the numbers under `count`: over all its rounds, each meets each other once.
inline int roundsToMeetAll(int count) { return count % 2 == 0 ? count - 1 : count; }
Matching roundRobin(int count, int round);

struct PlannedPair {
  int a = 0;
  int b = 0;
  Route route = Route::Network;
  int turn = 0;
};

enum class PairTests { All, SendsOnly, ExchangeOnly, ExchangeTwice, OneSendTwiceToo };

// A pair always runs all its rails at once, so that rails that share a NIC or a PCIe switch always meet the same load.
Round roundOfPairs(const std::vector<PlannedPair>& pairs, const Evidence& evidence, PairTests tests = PairTests::All);

}  // namespace busbar::cluster
