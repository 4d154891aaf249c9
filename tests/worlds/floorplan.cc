#include "tests/worlds/floorplan.h"

namespace busbar::cluster::test {
namespace {

int partsOf(int count, int most) { return (count + most - 1) / most; }

// The leaf of each place in the machine room.
std::vector<int> leavesOfPlaces(const Design& design, Random& random) {
  constexpr int kMostIfScattered = 3;
  std::vector<int> leaves;
  if (design.spread == Spread::Even) {
    const int count = design.wiring == Wiring::Flat ? 1 : partsOf(design.nodes, design.leafSize);
    for (int place = 0; place < design.nodes; ++place) leaves.push_back(place * count / design.nodes);
    return leaves;
  }
  const int most = std::min(design.spread == Spread::Scattered ? kMostIfScattered : design.leafSize, design.nodes - 1);
  for (int leaf = 0; static_cast<int>(leaves.size()) < design.nodes; ++leaf)
    leaves.insert(leaves.end(), 1 + random.below(most), leaf);
  leaves.resize(design.nodes);
  return leaves;
}

}  // namespace

Floorplan::Floorplan(const Design& design, Random& random) {
  const std::vector<int> leafOfPlace = leavesOfPlaces(design, random);
  const int leaves = leafOfPlace.back() + 1;
  members_[kLeafTier].resize(leaves);
  members_[kPodTier].resize(design.leavesPerPod == 0 ? 1 : partsOf(leaves, design.leavesPerPod));
  for (const int place : random.order(design.nodes, design.isShuffled)) {
    const auto node = static_cast<int>(leafOf_.size());
    leafOf_.push_back(leafOfPlace[place]);
    for (const int tier : {kLeafTier, kPodTier}) members_[tier][switchOf(tier, node)].push_back(node);
  }
  listedLeafOf_ = leafOf_;
  if (!design.misplacesHost()) return;
  const int node = misplacedNodes_.emplace_back(random.below(design.nodes));
  listedLeafOf_[node] = (leafOf_[node] + 1 + random.below(leaves - 1)) % leaves;
  if (design.listing != Listing::TwoSwapped) return;
  const std::vector<int>& others = members_[kLeafTier][listedLeafOf_[node]];
  const int other = misplacedNodes_.emplace_back(others[random.below(static_cast<int>(others.size()))]);
  listedLeafOf_[other] = leafOf_[node];
}

int Floorplan::tiersBetween(int one, int other) const {
  if (leafOf_[one] == leafOf_[other]) return 0;
  return switchOf(kPodTier, one) == switchOf(kPodTier, other) ? 1 : 2;
}

}  // namespace busbar::cluster::test
