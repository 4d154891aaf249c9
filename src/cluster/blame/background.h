// How healthy parts fare. It is learnt from the meetings of hosts that other meetings have proven, so load, hashing and
// tenants calibrate themselves.
#pragma once

#include "cluster/blame/looks.h"

namespace busbar::cluster::blame {

// One end of one rail of one node.
struct End {
  float best = -1;  // negative if it never ran
  float fastRuns = 0;
};

// Looks of proven hosts, of one sort.
struct Tally {
  double looks = 0;
  std::vector<float> slowOnes{};  // their best shares; the background's are in rising order

  void add(const Meeting& meeting, float best, double slow);
};

class Background {
 public:
  // It also marks the meetings of proven hosts.
  Background(Observations& observations, int nodes);

  // The end that sends, and the one that receives.
  const std::array<End, 2>& endsOf(int node, Route route, int rail) const { return ends_[laneOf(node, route, rail)]; }
  // Whether it has both sent and received at full speed.
  bool isProven(int node, Route route, int rail) const;
  bool hasFastRail(int node, Route route) const;
  // On that rail; for kAllRails, on any.
  bool didWell(int node, Route route, int rail) const {
    return rail == kAllRails ? hasFastRail(node, route) : isProven(node, route, rail);
  }
  size_t laneOf(int node, Route route, int rail) const;
  size_t lanes() const { return ends_.size(); }

  // Looks are of one sort if their company is, and they span as many rails and tests.
  static int sortOf(const Meeting& meeting, int rail, Tests tests);
  static int sortOfDips(const Meeting& meeting);
  // The chance that a healthy part gives such a look at or near `level`, unless it gives one under `floor`. `own` are
  // the looks of the part in question, which is no peer of itself.
  double chanceOf(const Look& look, double level, double floor, const Tally& own) const;

 private:
  void noteEnds(const Meeting& meeting);
  void noteIfHealthy(Meeting& meeting);

  const Observations& observations_;
  std::vector<std::array<End, 2>> ends_;  // by lane
  std::vector<Tally> sorts_;
};

}  // namespace busbar::cluster::blame
