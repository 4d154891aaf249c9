// What a judge can be asked to know. It all follows from the world's facts, and none of it from what the judge said.
#pragma once

#include "tests/worlds/trial.h"

namespace busbar::cluster::test {

class Truth {
 public:
  explicit Truth(const World& world);

  bool isHealthy(int node) const { return faultOf_[node] == nullptr; }
  // The only host of the job on its leaf, among others.
  bool isLone(int node) const;
  // No probe can tell this healthy host from a bad leaf, cable or route that only it uses.
  bool standsForSwitch(int node) const;
  // A topology does not tell if it lists a lone host with others. Its probes are then those of a bad host in a good
  // leaf.
  bool isPlaceKnown(int node) const;

  bool wasMet(const Fault& fault) const;
  // It is so mild that only peers could show it, and there are none.
  bool isWithinFloor(const Fault& fault) const;
  // Whether a host's fault can be told from one of its leaf, or of its partners.
  bool canBeTold(const Fault& fault) const;
  // The fault is of a lone host's NICs, or of its leaf, and could as well be the other. Returns that host.
  std::optional<int> loneHostOf(const Fault& fault) const;
  bool canTellLeafFromUplinks(int leaf) const;
  bool isOneOfTwoInPod(int leaf) const;
  bool doAllPathsPassLoneHost() const;
  // Without a topology, a weak switch looks like collisions or like the ratio of the spine.
  bool hidesSwitches() const;

  bool metCongestion() const;
  bool metCollisions() const;
  bool contradictsTopology() const;

 private:
  int healthyAmong(const std::vector<int>& nodes) const;
  int healthyPartnersOf(const Fault& fault) const;

  const World& world_;
  const Design& design_;
  std::vector<const Fault*> faultOf_;  // by node
  int healthyHosts_;
};

}  // namespace busbar::cluster::test
