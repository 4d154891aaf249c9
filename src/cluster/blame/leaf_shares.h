// What each leaf carried when it was loaded by itself, against what hashing would leave of healthy uplinks.
#pragma once

#include "cluster/blame/switch_loads.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {

// Sets LeafFlow::metBurst.
void markBursts(const Table& table, std::vector<LeafFlow>& flows);

class LeafShares {
 public:
  // Flows through uplinks that `table` no longer holds are left out, as a fault explains them.
  LeafShares(const Table& table, const Scene& scene);

  const std::set<int>& leaves() const { return leaves_; }
  // Their scores are the log odds of a fault against luck, before the cost of that fault.
  std::vector<Shortfall> evidenceOnLeavesAndRails() const;
  Shortfall evidenceOnSpine() const;

 private:
  // Of one leaf, on one rail or all.
  struct Flows {
    RunningMean share;
    RunningMean crowding;                  // the share of the far leaf's hosts that took part
    std::set<std::pair<int, bool>> tests;  // by round and direction

    double perTest() const { return share.count / static_cast<double>(tests.size()); }
  };
  // A mean share, and how far luck takes it.
  struct Estimate {
    double share;
    double variance;
  };

  double evidenceOf(const Estimate& seen, const Estimate& due) const;
  std::vector<double> sharesOfRails(const Bundle& leftOut) const;
  Estimate seenOf(const Bundle& bundle) const;
  Estimate leastHealthyOf(int leaf) const;
  std::optional<Estimate> ofOtherLeaves(int leaf) const;
  double evidenceOnLeaf(int leaf) const;
  double evidenceOnRail(const Bundle& bundle) const;

  const double slow_;
  const double declared_;
  std::map<Bundle, Flows> flows_;
  std::set<int> leaves_;
};

}  // namespace busbar::cluster::blame
