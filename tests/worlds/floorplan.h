// Which switches each node hangs from.
#pragma once

#include "tests/worlds/design.h"
#include "tests/worlds/random.h"

namespace busbar::cluster::test {

constexpr int kLeafTier = 0;
constexpr int kPodTier = 1;

class Floorplan {
 public:
  Floorplan(const Design& design, Random& random);

  int switches(int tier) const { return static_cast<int>(members_[tier].size()); }
  int switchOf(int tier, int node) const { return tier == kLeafTier ? leafOf_[node] : podOf(leafOf_[node]); }
  const std::vector<int>& membersOf(int tier, int number) const { return members_[tier][number]; }
  int podOf(int leaf) const { return leaf * switches(kPodTier) / switches(kLeafTier); }
  // How many tiers of uplinks lie between two nodes.
  int tiersBetween(int one, int other) const;

  const std::vector<int>& misplacedNodes() const { return misplacedNodes_; }
  // What the topology says.
  int listedLeafOf(int node) const { return listedLeafOf_[node]; }

 private:
  std::vector<int> leafOf_;
  std::vector<std::vector<int>> members_[2];
  std::vector<int> misplacedNodes_;
  std::vector<int> listedLeafOf_;
};

}  // namespace busbar::cluster::test
