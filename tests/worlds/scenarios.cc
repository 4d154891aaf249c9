#include "tests/worlds/scenarios.h"

#include <algorithm>

namespace busbar::cluster::test {
namespace {

using Effect = Fault::Effect;

bool always(const World&) { return true; }
bool hasRacks(const World& world) { return world.design().wiring == Wiring::Racks; }
bool meetsOnlyAcross(const World& world) { return hasRacks(world) && !world.design().canAvoidNvlink; }
bool testsNetwork(const World& world) { return !meetsOnlyAcross(world) || world.leaves() > 1; }
// If two racks can only meet across their uplinks, every path passes the bad switch, and none is a good peer.
bool hasLeaves(const World& world) { return world.leaves() > (meetsOnlyAcross(world) ? 2 : 1); }
bool isBuiltToSize(const World& world) { return world.design().isBuiltToSize; }
bool hasWays(const World& world) { return hasLeaves(world) && world.clos().spines() > 1; }
bool hasSpines(const World& world) { return hasWays(world) && !isBuiltToSize(world); }
bool hasFixedRoutes(const World& world) { return hasWays(world) && world.design().routing != Routing::Adaptive; }
bool hasPods(const World& world) { return world.floorplan().switches(kPodTier) > 1; }
bool isJumbled(const World& world) { return world.design().misplacesHost() && world.design().spread == Spread::Uneven; }
std::vector<int> leavesWithCablesToLose(const World& world) {
  std::vector<int> leaves;
  for (int leaf = 0; leaf < world.leaves() && world.design().losesCables; ++leaf) {
    if (world.clos().cablesDueTo(leaf) > 1) leaves.push_back(leaf);
  }
  return leaves;
}
bool hasCablesToLose(const World& world) { return hasLeaves(world) && !leavesWithCablesToLose(world).empty(); }
bool isNewlyBuilt(const World& world) { return world.design().isNewlyBuilt; }
bool hasLineRate(const World& world) { return testsNetwork(world) && world.design().hasInventory; }
bool hasRoomForSeveral(const World& world) { return world.design().nodes >= 8; }
bool hasPeers(const World& world) { return testsNetwork(world) && world.design().nodes >= 3; }
// A soak and all pairs take many times as long as other trials.
bool isSmall(const World& world) { return hasPeers(world) && world.design().nodes <= 36; }

// Half of the faults are the mildest that must be named.
double shareFor(Random& random) { return random.coin() ? 0.75 : random.uniform(0.25, 0.75); }
double promptnessFor(Random& random) { return 1 / random.uniform(4, 12); }

void addToHost(const Fault& fault, World& world) {
  const auto hasHost = [&](const Fault& other) { return other.isOfHost() && other.target == fault.target; };
  if (std::none_of(world.faults.begin(), world.faults.end(), hasHost)) world.faults.push_back(fault);
}

Fault hostFaultAt(Place place, const Design& design, Random& random) {
  Fault fault{place, random.below(design.nodes), random.below(design.gpus), shareFor(random)};
  const bool isOneWay = place == Place::Sending || place == Place::Receiving;
  if (place == Place::AllRails || place >= Place::TrayNvlink || (isOneWay && random.coin()))
    fault.index = Fault::kEveryRail;
  // The NICs of one socket.
  if (place == Place::Rail && random.below(3) == 0) {
    fault.rails = std::max(1, design.gpus / 2);
    fault.index -= fault.index % fault.rails;
  }
  return fault;
}

void addHostFault(World& world, Random& random, Effect effect = Effect::Slow, int fromRound = 0) {
  std::vector<Place> places;
  if (fromRound == 0 && world.design().gpus > 1) places.push_back(Place::Gpu);
  if (testsNetwork(world))
    places.insert(places.end(), {Place::AllRails, Place::Rail, Place::Sending, Place::Receiving});
  if (hasRacks(world)) places.push_back(Place::TrayNvlink);
  if (hasRacks(world) && effect == Effect::Slow && fromRound == 0) places.push_back(Place::TrayLeft);
  Fault fault = hostFaultAt(places[random.below(static_cast<int>(places.size()))], world.design(), random);
  fault.effect = effect;
  fault.fromRound = fromRound;
  addToHost(fault, world);
}

// A wrong topology does most harm where the misplaced host's real leaf is the bad one.
int leafFor(const World& world, Random& random) {
  const std::vector<int>& misplaced = world.floorplan().misplacedNodes();
  return !misplaced.empty() && random.below(3) > 0 ? world.leafOf(misplaced[0]) : random.below(world.leaves());
}

Fault switchFaultAt(Place place, const World& world, Random& random) {
  Fault fault{place, leafFor(world, random), Fault::kEveryRail, shareFor(random)};
  if (place == Place::PodUplink) fault.target = random.below(world.floorplan().switches(kPodTier));
  fault.other = random.below(world.clos().spines());
  const bool isOfOneRail = place == Place::Cable || place == Place::Spine || random.below(3) > 0;
  if (world.design().wiring == Wiring::RailOptimised && isOfOneRail) fault.index = random.below(world.design().gpus);
  // With no other rack to compare it with, only a gross fault can show.
  if (place == Place::Domain && world.leaves() == 1) fault.share = 0.1;
  return fault;
}

void plantNothing(World&, Random&) {}

void plantSlowHosts(World& world, Random& random) {
  for (int left = 1 + random.below(std::max(world.design().nodes / 20, 1)); left > 0; --left)
    addHostFault(world, random);
}

template <Effect effect>
void plantHost(World& world, Random& random) {
  addHostFault(world, random, effect);
}

void plantMidway(World& world, Random& random) { addHostFault(world, random, Effect::Slow, 2 + random.below(3)); }

void plantLatency(World& world, Random& random) {
  const bool isOfLeaf = hasLeaves(world) && random.below(3) == 0;
  Fault fault = isOfLeaf ? switchFaultAt(Place::Leaf, world, random)
                         : hostFaultAt(random.among({Place::AllRails, Place::Rail}), world.design(), random);
  fault.effect = Effect::Late;
  fault.share = promptnessFor(random);
  world.faults.push_back(fault);
}

template <Place place>
void plantSwitch(World& world, Random& random) {
  Fault& fault = world.faults.emplace_back(switchFaultAt(place, world, random));
  // Adaptive routing steers around a dead spine.
  const bool canHang = place != Place::Spine || hasFixedRoutes(world);
  if (canHang && random.below(8) == 0) fault.effect = Effect::Hang;
}

void plantHalfOfUplinks(World& world, Random& random) {
  world.faults.push_back({Place::Uplink, random.below(world.leaves()), Fault::kEveryRail, 0.5});
}

// They carry less than one NIC, so a host that is listed elsewhere seems slow with all its supposed neighbours.
void plantThinUplinks(World& world, Random& random) {
  world.faults.push_back({Place::Uplink, leafFor(world, random), Fault::kEveryRail, random.uniform(0.05, 0.25)});
}

// Those that are left are as fast as ever, so no lone flow shows it.
void plantCablesDown(World& world, Random& random) {
  const std::vector<int> leaves = leavesWithCablesToLose(world);
  Fault fault{Place::Uplink, leaves[random.below(static_cast<int>(leaves.size()))]};
  const int due = world.clos().cablesDueTo(fault.target);
  fault.cablesLeft = std::max(1, static_cast<int>(due * random.among({0.25, 0.5, 0.5, 0.75})));
  fault.share = static_cast<double>(fault.cablesLeft) / due;
  if (world.design().wiring == Wiring::RailOptimised && random.coin()) fault.index = random.below(world.design().gpus);
  world.faults.push_back(fault);
}

void plantSeveral(World& world, Random& random) {
  addHostFault(world, random);
  if (hasLeaves(world))
    world.faults.push_back(switchFaultAt(random.among({Place::Uplink, Place::Leaf}), world, random));
  if (!hasLeaves(world) || world.design().nodes >= 17)
    addHostFault(world, random, random.among({Effect::Slow, Effect::Hang, Effect::WrongData}));
}

// Two, or three of six leaves or more. Half of the time they have the same fault, as from one batch of cables.
void plantSwitches(World& world, Random& random) {
  const auto draw = [&] {
    return switchFaultAt(random.among({Place::Uplink, Place::Uplink, Place::Leaf}), world, random);
  };
  const Fault first = draw();
  const bool areAlike = random.coin();
  const std::vector<int> leaves = random.order(world.leaves(), true);
  for (int place = world.leaves() < 6 ? 2 : random.among({2, 3}); place-- > 0;)
    world.faults.emplace_back(areAlike ? first : draw()).target = leaves[place];
}

// As if one row of racks had been given fewer cables.
void plantHalfOfLeaves(World& world, Random& random) {
  const double share = random.among({0.25, 0.5, 0.5, 0.75});
  const std::vector<int> leaves = random.order(world.leaves(), true);
  for (int place = 0; place < (world.leaves() + 1) / 2; ++place)
    world.faults.push_back({Place::Uplink, leaves[place], Fault::kEveryRail, share});
}

template <int quarters>
void plantImage(World& world, Random& random) {
  const int nodes = world.design().nodes;
  Fault fault{Place::AllRails, 0, Fault::kEveryRail, shareFor(random)};
  fault.isOfImage = true;
  const std::vector<int> order = random.order(nodes, true);
  for (int place = 0; place < nodes * quarters / 4; ++place) {
    fault.target = order[place];
    world.faults.push_back(fault);
  }
}

// Under the documented floor, as ACS or the IOMMU leave them.
void plantSlowExchanges(World& world, Random& random) {
  world.faults.push_back({Place::Exchanges, 0, Fault::kEveryRail, random.uniform(0.3, 0.65)});
}

void plantFlapping(World& world, Random& random) {
  Fault fault{Place::AllRails, random.below(world.design().nodes), Fault::kEveryRail, 0.4};
  fault.spellSeconds = random.among({1.0, 3.0, 10.0});
  world.faults.push_back(fault);
}

void plantPair(World& world, Random& random) {
  const std::vector<int> order = random.order(world.design().nodes, true);
  Fault fault{Place::Pair, order[0], Fault::kEveryRail, shareFor(random)};
  fault.other = order[1];
  if (random.below(8) == 0) fault.effect = Effect::Hang;
  world.faults.push_back(fault);
}

constexpr double kSoakSeconds = 60;

constexpr Scenario kScenarios[] = {
    {"healthy", 16, always, plantNothing},
    {"healthy, soak", 1, isSmall, plantNothing, kSoakSeconds},
    {"healthy, all pairs", 1, isSmall, plantNothing, 0, true},
    {"slow hosts", 12, always, plantSlowHosts},
    {"hang", 4, always, plantHost<Effect::Hang>},
    {"wrong data", 4, always, plantHost<Effect::WrongData>},
    {"midway", 4, always, plantMidway},
    {"latency", 3, hasPeers, plantLatency},
    {"leaf", 5, hasLeaves, plantSwitch<Place::Leaf>},
    {"uplinks", 5, hasLeaves, plantSwitch<Place::Uplink>},
    {"half of the uplinks", 4, hasPods, plantHalfOfUplinks},
    {"thin uplinks", 5, isJumbled, plantThinUplinks},
    {"cables down", 12, hasCablesToLose, plantCablesDown},
    {"pod's uplinks", 4, hasPods, plantSwitch<Place::PodUplink>},
    {"cable", 4, hasFixedRoutes, plantSwitch<Place::Cable>},
    {"spine", 2, hasSpines, plantSwitch<Place::Spine>},
    {"domain", 5, hasRacks, plantSwitch<Place::Domain>},
    {"several", 5, hasRoomForSeveral, plantSeveral},
    {"several switches", 24, isNewlyBuilt, plantSwitches},
    {"half of the leaves", 10, isBuiltToSize, plantHalfOfLeaves},
    {"half of the hosts", 2, hasLineRate, plantImage<2>},
    {"most hosts", 2, hasLineRate, plantImage<3>},
    {"all exchanges", 2, hasLineRate, plantSlowExchanges},
    {"flapping", 3, testsNetwork, plantFlapping},
    {"flapping, soak", 1, isSmall, plantFlapping, kSoakSeconds},
    {"pair, all pairs", 1, isSmall, plantPair, 0, true},
};

}  // namespace

const Scenario& drawScenario(const World& world, Random& random) {
  std::vector<const Scenario*> lots;
  for (const Scenario& scenario : kScenarios) {
    if (scenario.suits(world)) lots.insert(lots.end(), scenario.weight, &scenario);
  }
  return *lots[random.below(static_cast<int>(lots.size()))];
}

}  // namespace busbar::cluster::test
