#include "tests/worlds/kinds.h"

#include <algorithm>

namespace busbar::cluster::test {
namespace {

int leafSizeFor(int nodes, Random& random) {
  if (nodes <= 5) return (nodes + 1) / 2;
  if (nodes <= 8) return random.among({2, 4});
  if (nodes <= 18) return random.among({3, 6});
  if (nodes <= 64) return random.among({8, 16});
  return nodes > 256 ? 32 : random.among({16, 32});
}

// The uplinks of a leaf carry at least one of its hosts.
Design plain(Wiring wiring, int ratio, int nodes, Random& random) {
  Design design{wiring, nodes, 8, std::max(leafSizeFor(nodes, random), ratio), static_cast<double>(ratio)};
  design.givesTopology = random.coin();
  design.isShuffled = random.coin();
  design.isNoisy = true;
  // Two nodes have no peers, and so need a standard.
  design.hasInventory = random.coin() || nodes == 2;
  design.unfairness = random.among({0.0, 0.5, 0.5});
  return design;
}

template <Wiring wiring, int ratio>
Design plainOf(int nodes, Random& random) {
  return plain(wiring, ratio, nodes, random);
}

Design nvl72(int nodes, Random& random) {
  Design design = plain(Wiring::Racks, 1, nodes, random);
  design.gpus = 4;
  design.leafSize = 18;
  design.canAvoidNvlink = random.coin();
  return design;
}

Design eitherWiring(int ratio, int nodes, Random& random) {
  Design design = plain(random.among({Wiring::LeafSpine, Wiring::RailOptimised}), ratio, nodes, random);
  design.hasInventory = true;
  return design;
}

Design routed(Design design, Routing routing, Random& random) {
  if (routing == Routing::Adaptive) return design;
  design.routing = routing;
  design.spines = random.among({4, 8, 16});
  design.queuePairs = random.among({1, 2, 4, 8});
  design.unfairness = random.among({0.0, 0.05});
  return design;
}

template <Routing routing>
Design routedBy(int nodes, Random& random) {
  return routed(eitherWiring(random.among({1, 1, 1, 2}), nodes, random), routing, random);
}

// No second rail shows what another route would have done.
Design oneNic(int nodes, Random& random) {
  Design design = eitherWiring(random.among({1, 1, 2}), nodes, random);
  design.wiring = Wiring::LeafSpine;
  design.gpus = 1;
  return routed(design, random.among({Routing::Adaptive, Routing::Ecmp, Routing::Ecmp}), random);
}

// There are two pods or more, of two leaves or more.
Design threeTiers(int nodes, Random& random) {
  Design design = eitherWiring(random.among({1, 1, 2}), nodes, random);
  design.leafSize = std::min(design.leafSize, nodes / 4);
  const int leaves = (nodes + design.leafSize - 1) / design.leafSize;
  design.leavesPerPod = std::min((leaves + 1) / 2, random.among({3, 4, 8}));
  design.podOversubscription = random.among({1, 2, 2});
  return design;
}

Design unevenLeaves(int nodes, Random& random) {
  Design design = eitherWiring(random.among({1, 2}), nodes, random);
  design.spread = Spread::Uneven;
  design.leafSize = std::max(design.leafSize, 4);
  return design;
}

// Its leaves are so large that the job alone cannot fill their uplinks.
Design scatteredAt(int ratio, int nodes, Random& random) {
  Design design = eitherWiring(ratio, nodes, random);
  design.spread = Spread::Scattered;
  design.leafSize = random.among({16, 32});
  return routed(design, random.among({Routing::Adaptive, Routing::Adaptive, Routing::Ecmp, Routing::Static}), random);
}

Design scattered(int nodes, Random& random) { return scatteredAt(1, nodes, random); }

// Tenants can only get in the way where the uplinks are oversubscribed.
Design withTenants(int nodes, Random& random) {
  Design design = scatteredAt(random.among({2, 4}), nodes, random);
  design.tenants = {random.uniform(0.1, 0.4), random.among({5.0, 5.0, 10.0, 30.0})};
  return design;
}

Design wrongTopology(int nodes, Random& random) {
  Design design = eitherWiring(random.among({1, 1, 2}), nodes, random);
  design.leafSize = std::max(design.leafSize, 4);
  design.givesTopology = true;
  design.listing = Listing::OneMisplaced;
  return design;
}

// As in the labs of real TCP: a leaf may have no other host to vouch for it, and a host no other rail.
Design wrongAboutSmallLeaves(int nodes, Random& random) {
  Design design = eitherWiring(random.among({1, 1, 2}), nodes, random);
  design.spread = Spread::Uneven;
  design.leafSize = 4;
  design.gpus = random.among({1, 2, 8});
  design.givesTopology = true;
  design.listing = random.among({Listing::OneMisplaced, Listing::OneMisplaced, Listing::TwoSwapped});
  return routed(design, random.among({Routing::Adaptive, Routing::Adaptive, Routing::Adaptive, Routing::Ecmp}), random);
}

// A cloud gives a job what is free, and seldom has adaptive routing.
Design unevenAndHashed(int nodes, Random& random) {
  Design design = unevenLeaves(nodes, random);
  design.gpus = random.among({1, 2, 4, 8});
  return routed(design, Routing::Ecmp, random);
}

// Two flows on one cable halve each other, so collisions cost far more than where cables are bundled.
Design hashedByCable(int nodes, Random& random) {
  Design design = random.coin() ? unevenAndHashed(nodes, random) : routedBy<Routing::Ecmp>(nodes, random);
  design.hashesByCable = true;
  return design;
}

// Where a spine has several cables to a leaf, flows collide once more on their way down.
Design withCablesDown(int nodes, Random& random) {
  Design design = hashedByCable(nodes, random);
  design.cablesPerSpine = random.among({1, 2, 4});
  design.losesCables = true;
  return design;
}

// Nobody has weeded out its bad cables yet. It has three leaves or more.
Design newlyBuilt(int nodes, Random& random) {
  Design design = eitherWiring(random.among({1, 1, 2}), nodes, random);
  design.leafSize = std::min(design.leafSize, (nodes + 2) / 3);
  design.spread = random.among({Spread::Even, Spread::Even, Spread::Uneven});
  design.gpus = random.among({1, 4, 8, 8});
  design.isNewlyBuilt = true;
  return routed(design, random.among({Routing::Adaptive, Routing::Adaptive, Routing::Ecmp}), random);
}

// The job has the whole of a small cluster, whose owner bought no cable to spare. It has three leaves or more.
Design builtToSize(int nodes, Random& random) {
  Design design = eitherWiring(random.among({1, 2, 2}), nodes, random);
  design.spread = random.among({Spread::Even, Spread::Uneven, Spread::Uneven});
  const int most = design.spread == Spread::Uneven ? 2 * design.leafSize : design.leafSize;
  design.leafSize = std::min(most, (nodes + 2) / 3);
  design.gpus = random.among({1, 4, 8, 8});
  design.isBuiltToSize = true;
  return routed(design, random.among({Routing::Adaptive, Routing::Adaptive, Routing::Ecmp}), random);
}

}  // namespace

const std::vector<WorldKind>& worldKinds() {
  static const std::vector<WorldKind> kinds{
      {"flat", "flat", 2, plainOf<Wiring::Flat, 1>},
      {"racks", "NVL72 racks", 2, nvl72},
      {"leaves1", "leaf and spine, 1:1", 4, plainOf<Wiring::LeafSpine, 1>},
      {"leaves2", "leaf and spine, 2:1", 4, plainOf<Wiring::LeafSpine, 2>},
      {"leaves4", "leaf and spine, 4:1", 8, plainOf<Wiring::LeafSpine, 4>},
      {"rails1", "rail-optimised, 1:1", 4, plainOf<Wiring::RailOptimised, 1>},
      {"rails2", "rail-optimised, 2:1", 4, plainOf<Wiring::RailOptimised, 2>},
      {"tiers", "three tiers", 8, threeTiers},
      {"uneven", "uneven leaves", 3, unevenLeaves},
      {"ecmp", "ECMP", 4, routedBy<Routing::Ecmp>},
      {"static", "static routes", 4, routedBy<Routing::Static>},
      {"scattered", "scattered", 2, scattered},
      {"tenants", "scattered, with tenants", 2, withTenants},
      {"misplaced", "a wrong topology", 8, wrongTopology},
      {"onenic", "one NIC in each node", 4, oneNic},
      {"jumbled", "a wrong topology of small leaves", 5, wrongAboutSmallLeaves},
      {"cloud", "uneven leaves, with ECMP", 3, unevenAndHashed},
      {"cables", "ECMP over single cables", 4, hashedByCable},
      {"down", "single cables that go down", 4, withCablesDown},
      {"new", "newly built", 8, newlyBuilt},
      {"sized", "built to size", 8, builtToSize},
  };
  return kinds;
}

const WorldKind* worldKindOf(std::string_view key) {
  for (const WorldKind& kind : worldKinds()) {
    if (kind.key == key) return &kind;
  }
  return nullptr;
}

}  // namespace busbar::cluster::test
