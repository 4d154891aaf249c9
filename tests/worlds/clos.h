// The uplinks of a Clos fabric: their capacities, the routes over them, and other tenants' traffic.
#pragma once

#include "tests/worlds/floorplan.h"

namespace busbar::cluster::test {

// The bytes that one NIC sends to another.
struct Transfer {
  int from;
  int to;
  int rail;
  double rate;  // that its ends allow
  double weight = 1;
};

// What all transfers of one test have in common.
struct Conditions {
  int communicator = 0;
  double seconds = 0;
  std::vector<const Fault*> faults{};  // those that slow uplinks
  bool isStriped = false;
};

class Clos {
 public:
  Clos(const Design& design, Floorplan floorplan, int64_t seed);

  const Floorplan& floorplan() const { return floorplan_; }
  int spines() const { return spines_; }
  // As many of a leaf's cables as the job's hosts there are due, where the hash picks single ones.
  int cablesDueTo(int leaf) const;
  // The spine by which static routes reach this NIC.
  int spineTo(int node, int rail) const;

  // The rate of each transfer, when all run at once.
  std::vector<double> carry(const std::vector<Transfer>& transfers, const Conditions& conditions) const;
  bool passes(const Transfer& transfer, const Fault& fault, const Conditions& conditions) const;
  bool meetsBurst(const Transfer& transfer, double seconds) const;
  // In GB/s one way, for each rail of the switch, by its weakest.
  double capacityPerRail(int tier, int number, const Conditions& conditions) const;

 private:
  struct Link {
    int tier;
    int owner;  // the switch below it
    int rail;   // that uses it; other rails may too
    int spine;
    bool isDown;
  };
  struct Path {
    int hops = 0;
    Link links[4];
  };
  class Traffic;

  int flowsOfTransfer(const Conditions& conditions) const;
  int cablesBuiltFor(int leaf) const;
  int linksOf(int number) const;
  int cablesOf(int leaf, int rail, const Conditions& conditions) const;
  Path pathOf(const Transfer& transfer, int queuePair, const Conditions& conditions) const;
  bool isPartOf(const Link& link, const Fault& fault) const;
  double healthyCapacityOf(int tier, int number) const;
  double capacityOf(const Link& link, const Conditions& conditions) const;
  double tenantLoadAt(int leaf, double seconds) const;

  Design design_;
  Floorplan floorplan_;
  int64_t seed_;
  int railsPerSwitch_;
  int spines_;
  int cablesPerSpine_;
  int linksPerSwitch_;  // the most; one, if they are pooled
};

}  // namespace busbar::cluster::test
