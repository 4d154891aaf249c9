#include "tests/simulation/truth.h"

#include <algorithm>

#include "model/expectations.h"

namespace busbar::cluster::test {
namespace {

bool isOfNics(const Fault& fault) { return fault.place >= Place::AllRails && fault.place <= Place::Receiving; }

}  // namespace

Truth::Truth(const World& world)
    : world_(world), design_(world.design()), faultOf_(design_.nodes), healthyHosts_(design_.nodes) {
  for (const Fault& fault : world.faults) {
    if (fault.isOfHost() && std::exchange(faultOf_[fault.target], &fault) == nullptr) --healthyHosts_;
  }
}

int Truth::healthyAmong(const std::vector<int>& nodes) const {
  return static_cast<int>(std::count_if(nodes.begin(), nodes.end(), [&](int node) { return isHealthy(node); }));
}

// The healthy hosts that a bad one can meet by the way that is bad.
int Truth::healthyPartnersOf(const Fault& fault) const {
  return isOfNics(fault) ? healthyHosts_ : healthyAmong(world_.membersOf(world_.leafOf(fault.target)));
}

bool Truth::isLone(int node) const { return world_.membersOf(world_.leafOf(node)).size() == 1; }

bool Truth::isPlaceKnown(int node) const {
  const Floorplan& floorplan = world_.floorplan();
  for (int other = 0; other < design_.nodes && isLone(node); ++other) {
    if (other != node && floorplan.listedLeafOf(other) == floorplan.listedLeafOf(node)) return false;
  }
  return design_.givesTopology;
}

bool Truth::standsForSwitch(int node) const {
  for (const Fault& fault : world_.faults) {
    const bool isOfItsLeaf = fault.isOfLeaf() && fault.target == world_.leafOf(node);
    // Of two leaves, all its paths pass the other's uplinks too.
    const bool isOnAllPaths = fault.isOfUplinks() && world_.floorplan().switches(kLeafTier) == 2;
    if ((isOfItsLeaf || isOnAllPaths) && isLone(node)) return true;
    const bool isOfRoute = fault.place == Place::Spine || (fault.place == Place::Cable && isOfItsLeaf);
    if (!isOfRoute || design_.routing != Routing::Static) continue;
    for (int rail = 0; rail < design_.gpus; ++rail) {
      if (fault.isOn(rail) && world_.clos().spineTo(node, rail) == fault.other) return true;
    }
  }
  return false;
}

// A fault that is always there, and that any probe of its part would show, counts even if the planner ran none. One
// that comes and goes must have been met in two rounds, and so must a cable or spine that the hash picks by chance.
bool Truth::wasMet(const Fault& fault) const {
  const bool isOfOneSpine = fault.place == Place::Cable || fault.place == Place::Spine;
  const bool isByHash = isOfOneSpine && design_.routing == Routing::Ecmp && fault.effect == Fault::Effect::Slow;
  if (fault.spellSeconds > 0 || isByHash) return fault.roundsMet >= 2;
  return fault.isAlwaysThere() || fault.roundsMet >= 1;
}

bool Truth::isWithinFloor(const Fault& fault) const {
  if (fault.effect == Fault::Effect::Late && fault.place == Place::Leaf)
    return healthyHosts_ - healthyAmong(world_.membersOf(fault.target)) < 2;
  if (fault.effect != Fault::Effect::Slow) return false;
  if (fault.place == Place::TrayNvlink)
    return healthyPartnersOf(fault) < 2 && fault.share >= margins::kBetweenTrays.fails;
  // Of two leaves, every path may pass the bad one.
  int peers = healthyHosts_;
  if (fault.place == Place::Leaf || (fault.place == Place::Uplink && design_.nodes == 2)) {
    peers -= healthyAmong(world_.membersOf(fault.target));
  } else if (!isOfNics(fault)) {
    return false;
  }
  return peers < 2 && fault.share * kRailRate >= margins::kLineRate.fails * kLineRate;
}

bool Truth::canBeTold(const Fault& fault) const {
  if (fault.place == Place::Gpu) return true;
  if (healthyPartnersOf(fault) < 2) return false;
  if (!isOfNics(fault)) return true;
  // Without a topology, hosts with one fault could be the hosts of one switch.
  if (fault.isOfImage && !design_.givesTopology && world_.faults.size() > 1) return false;
  const int leaf = world_.leafOf(fault.target);
  const auto hidesIt = [&](const Fault& other) { return other.place == Place::Leaf && other.target == leaf; };
  return healthyAmong(world_.membersOf(leaf)) > 0 && std::none_of(world_.faults.begin(), world_.faults.end(), hidesIt);
}

std::optional<int> Truth::loneHostOf(const Fault& fault) const {
  const bool isOfWholeLeaf = fault.place == Place::Leaf || fault.place == Place::Uplink;
  // No switch spoils data, so there the host alone is to blame.
  if ((!isOfNics(fault) && !isOfWholeLeaf) || fault.effect == Fault::Effect::WrongData) return std::nullopt;
  const int node = isOfWholeLeaf ? world_.membersOf(fault.target).front() : fault.target;
  const int otherHealthy = healthyHosts_ - (isHealthy(node) ? 1 : 0);
  if (!isLone(node) || !isPlaceKnown(node) || otherHealthy < 2 || fault.isOfImage) return std::nullopt;
  return node;
}

// That takes two of its hosts that can meet under it.
bool Truth::canTellLeafFromUplinks(int leaf) const {
  return healthyAmong(world_.membersOf(leaf)) >= 2 && (design_.wiring != Wiring::Racks || design_.canAvoidNvlink);
}

// Two leaves under one parent load only each other's uplinks in full.
bool Truth::isOneOfTwoInPod(int leaf) const {
  int leaves = 0;
  for (int other = 0; other < world_.leaves(); ++other)
    leaves += world_.floorplan().podOf(other) == world_.floorplan().podOf(leaf) ? 1 : 0;
  return leaves == 2;
}

// Those between leaves, so that no probe tells that host from the fabric.
bool Truth::doAllPathsPassLoneHost() const {
  return world_.leaves() == 2 && std::min(world_.membersOf(0).size(), world_.membersOf(1).size()) == 1;
}

bool Truth::hidesSwitches() const {
  return !design_.givesTopology && (design_.routing != Routing::Adaptive || design_.pathRatio() > 1);
}

bool Truth::metCongestion() const { return world_.faults.empty() && world_.history().congestedRounds.size() >= 2; }

bool Truth::metCollisions() const {
  const bool hasNoOtherLoss = world_.faults.empty() && !design_.hasTenants() && design_.pathRatio() == 1;
  return hasNoOtherLoss && world_.history().leastShareOfLoad < 1 - Criteria{}.tolerance;
}

// A misplaced host shares the fault of a leaf that it is not listed under.
bool Truth::contradictsTopology() const {
  for (const int node : world_.floorplan().misplacedNodes()) {
    for (const Fault& fault : world_.faults) {
      const bool isOfWholeLeaf = fault.place == Place::Leaf || fault.place == Place::Uplink;
      if (isHealthy(node) && isOfWholeLeaf && fault.target == world_.leafOf(node) && wasMet(fault)) return true;
    }
  }
  return false;
}

}  // namespace busbar::cluster::test
