#include "cluster/blame/uplinks.h"

#include <algorithm>

#include "cluster/blame/bottlenecks.h"
#include "cluster/blame/striped_uplinks.h"
#include "cluster/blame/striping.h"

namespace busbar::cluster::blame {
namespace {

void weighTier(int tier, const Scene& scene, UplinkFaults& faults) {
  // With the slow hosts taken out, stripes may tell more than they did at first.
  const Striping striping =
      tier == 0 && scene.observations.areRoutesHashed() ? Striping::Helps : stripingOf(tier, scene);
  const WorthStriping worth = worthStriping(tier, scene);
  std::optional<Bottlenecks> bottlenecks;
  if (!scene.fabric.tiers().empty() && scene.observations.origin == Observations::Origin::Speeds)
    bottlenecks.emplace(tier, scene).acceptOutdone(faults);
  if (scene.fabric.tiers().empty()) {
    weighUnknownUplinks(striping, scene, faults);
  } else if (striping == Striping::Helps) {
    weighStripedUplinks(tier, scene, faults);
  } else {
    weighKnownUplinks(tier, scene, faults);
  }
  if (bottlenecks) bottlenecks->askToFanOut(faults);
  bool fallsShort = faults.levelOfCollisions.has_value();
  for (Shortfall& shortfall : faults.shortfalls) {
    if (shortfall.tier != tier) continue;
    fallsShort |= shortfall.score >= 0;
    shortfall.mayBeCollisions |= striping == Striping::MayHelp;
  }
  if (worth == WorthStriping::Yes || (worth == WorthStriping::IfShort && fallsShort)) faults.askToStripe(tier);
}

// Two switches under one parent load only each other. The flows that go further may tell them apart.
Shortfall toldFromOtherEnd(Shortfall found, const Scene& scene) {
  if (found.set == kWholeTier) return found;
  const Partition& switches = scene.fabric.tiers()[found.tier];
  const double slow = scene.observations.slow;
  std::set<int> ends;
  std::map<int, Load> further;
  for (const Meeting& flow : scene.observations.meetings) {
    for (const int node : flow.nodes) {
      if (flow.distance == found.tier + 1 && found.isPassedBy(flow, scene.fabric)) ends.insert(switches.indexOf(node));
      if (flow.distance > found.tier + 1) further[switches.indexOf(node)] += loadOf(flow, found.rail);
    }
  }
  ends.erase(found.set);
  if (ends.size() != 1 || switches.sets().size() == 2) return found;
  int other = *ends.begin();
  if (further[other].level() < further[found.set].level()) std::swap(other, found.set);
  const bool didBetter = further[other].asked > 0 && slow * further[other].level() > found.level;
  if (!didBetter || further[found.set].level() > slow * further[other].level()) found.otherSet = other;
  return found;
}

}  // namespace

bool Shortfall::isPassedBy(const Meeting& flow, const Fabric& fabric) const {
  if (fabric.tiers().empty()) return flow.isLoaded || flow.round == 0;
  const auto isOwn = [&](int node) { return set == kWholeTier || fabric.tiers()[tier].indexOf(node) == set; };
  return flow.distance > tier && (isOwn(flow.nodes[0]) || isOwn(flow.nodes[1]));
}

UplinkFaults weighUplinks(const Scene& scene) {
  UplinkFaults faults;
  const int tiers = std::max(1, static_cast<int>(scene.fabric.tiers().size()));
  for (int tier = 0; tier < tiers; ++tier) weighTier(tier, scene, faults);
  return faults;
}

void acceptShortfall(const Shortfall& laggard, const Scene& scene, UplinkFaults& faults) {
  const Shortfall found = toldFromOtherEnd(laggard, scene);
  if (found.score > kWorthRetest) faults.shortfalls.push_back(found);
  for (Meeting& flow : scene.observations.meetings) {
    const bool maySlowIt = flow.isLoaded || found.score >= 0;
    if (maySlowIt && found.isPassedBy(flow, scene.fabric))
      scene.observations.limit(flow, found.rail, kAllTests, Symptom::Slow);
  }
}

}  // namespace busbar::cluster::blame
