// Flows that pass one full uplink divide it, so they gain and lose together. That gives a misplaced host away.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/blame/switch_loads.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {

// The shares of some flows, each in the mean of its rails.
struct Exchanges {
  std::map<Moment, RunningMean> byMoment{};

  static Exchanges inOwnLeafOf(const Theory& host);
  void add(const Meeting& flow, int rail);
  // Whether, twice or more, they and those together had that share.
  bool divideWith(const Exchanges& others, double capacity, const Observations& observations) const;
};

struct WeakUplinks {
  const Part* part;
  int rail;
};

// Those that may be why a host is never fast, if it is really under them.
std::vector<WeakUplinks> weakUplinksOf(const Analysis& analysis);

}  // namespace busbar::cluster::blame
