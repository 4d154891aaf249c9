// How surprising it is, for some flows, that they were not faster: as the topology places their hosts, or after a move.
#pragma once

#include "cluster/blame/flows.h"

namespace busbar::cluster::blame {

// What one leaf's uplinks carried at each moment. The most is their capacity.
class LeafLoad {
 public:
  void add(const TimedFlow& flow, bool isSender);
  // What the flow could have had more: its part of the spare capacity or, where flows share fairly, of the fastest's.
  double spareFor(const TimedFlow& flow, bool isSender, bool areFair) const;
  double usualSpeedBeside(const TimedFlow& flow, bool isSender) const;

 private:
  struct AtMoment {
    RunningMean speeds;
    double fastest = 0;
  };

  std::map<std::pair<int, bool>, AtMoment> loads_;  // by moment, and whether upwards
  double capacity_ = 0;
};

class Misfit {
 public:
  // What some moves take from the misfit of the two leaves that they concern.
  struct Gain {
    double before = 0;
    double total = 0;
    std::map<RoundId, double> byRound{};
  };

  Misfit(std::vector<TimedFlow> flows, bool areFair, const Fabric& fabric, double slow);

  // Of the leaves that fit worst, those whose flows are least like the others there, as being slower or faster.
  std::vector<int> oddestHosts() const;
  // All must be between the same two leaves.
  Gain gainOf(const Fabric::Moves& moves);

 private:
  using Flows = std::vector<const TimedFlow*>;

  int leafOf(int node) const;
  LeafLoad loadOf(int leaf, const Flows& flows) const;
  const LeafLoad& loadAbove(int node) const;
  double costOf(const TimedFlow& flow) const;
  double listedCostOf(const TimedFlow& flow) const { return listedCosts_[&flow - flows_.data()]; }
  bool outrunsItsLeaf(const TimedFlow& flow, int node) const;

  const std::vector<TimedFlow> flows_;
  const bool areFair_;
  const Fabric& fabric_;
  const Partition& leaves_;
  const double slow_;
  std::vector<Flows> flowsOfLeaf_;  // as listed, in the order of `flows_`
  std::vector<LeafLoad> listedLoads_;
  std::vector<double> listedCosts_;
  // While moves are tried.
  Fabric::Moves moves_;
  std::map<int, LeafLoad> changedLoads_;
};

}  // namespace busbar::cluster::blame
