// Weak uplinks hold their partners back, so where many are weak all look alike. But a slow flow has a full switch at
// one end at least, and a switch that has carried more at another time is not that one.
#pragma once

#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {

// Among the switches of one tier. It takes a topology, and probes: logs do not say what else ran.
class Bottlenecks {
 public:
  Bottlenecks(int tier, const Scene& scene);

  // Those that were full, with less than others carried.
  void acceptOutdone(UplinkFaults& faults) const;
  // If a shortfall is of all switches, or of one that may only have been held back; or if such a one is a little ahead.
  void askToFanOut(UplinkFaults& faults) const;

 private:
  void findFullSwitches();
  bool isShort(int set) const;
  double leadOf(int peer, int set) const;
  bool leadsSomeTooLittle(int set) const;
  bool isOutdone(int set) const;
  bool showsItsCapacity(int set) const;
  std::set<int> steadyRoundsOf(int set) const;
  bool isNoCollision(double level) const;

  const int tier_;
  const Scene& scene_;
  const Table table_;
  const Routes routes_;
  std::map<int, Load> bests_;
  std::set<int> full_;
};

}  // namespace busbar::cluster::blame
