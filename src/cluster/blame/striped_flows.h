// A load of the survey runs again with each flow striped over many connections, which a hash spreads over the uplinks.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

// The rounds that loaded the uplinks of this tier in full, reruns aside. The one that lost most comes first.
std::vector<int> fullLoadsOf(int tier, const Observations& observations);

// Each is put down to the first round that had the same pairs.
std::vector<StripedRun> observeStripedRuns(const Evidence& evidence, const Observations& observations);

// A striped run, as one tier sees it. Without a topology the tier is 0, and both switches are kWholeTier.
struct StripedFlow : StripedRun {
  double plain = 0;               // its share before it was striped
  std::array<int, 2> switches{};  // at its ends
  std::array<Load, 2> loads{};    // of each of those in its round, in pairs. One with a slow end asks for less
  double slack = 1;               // hosts over pairs, under the tighter one

  double crowd() const { return std::max(loads[0].asked, loads[1].asked); }
  bool passes(int set) const { return switches[0] == set || switches[1] == set; }
  const Load& loadAt(int set) const { return loads[switches[0] == set ? 0 : 1]; }
};

struct StripedFlows {
  std::vector<StripedFlow> unexplained{};  // by faults; in order of round, pair and rail
  bool manyPassWeakUplinks = false;
};

StripedFlows stripedFlowsOf(int tier, const Scene& scene);

// Those of a pair that lagged the other flows of both its leaves, though all meet the same fullest link.
std::set<int> hostsThatLagUnderStripes(const Scene& scene);

}  // namespace busbar::cluster::blame
