// Whether uplinks that carry too little are too few, or routes collide on them.
#include <algorithm>

#include "cluster/blame/parallel_flows.h"
#include "cluster/blame/reruns.h"
#include "cluster/blame/spread.h"

namespace busbar::cluster::blame {
namespace {

// Flows also differ if their switches do, or if the topology is wrong about a host. Parallel flows tell, but a few of
// those may be alike by chance.
Routes routesOf(const Spread& spread, int tier, const Scene& scene) {
  constexpr int kAmpleSets = 12;
  constexpr int kFewestSets = 2;
  constexpr size_t kMostRounds = 3;
  const Routes routes = spread.routes();
  if (routes == Routes::ArePooled || spread.rounds() == 0 || scene.fabric.tiers().empty()) return routes;
  const std::optional<int> alike = countOfParallelFlowsIfAlike(tier, scene);
  if (!alike) return routes;
  if (*alike >= kAmpleSets) return Routes::ArePooled;
  if (spread.rounds() < kMostRounds + (*alike < kFewestSets ? 1 : 0)) return Routes::Unknown;
  return *alike >= kFewestSets ? Routes::ArePooled : routes;
}

// With many queue pairs and few uplinks, every flow meets the fullest link, so all are alike. But that link carries
// another number of them on new connections, while pooled uplinks always carry the same sum, however they part it.
// Many flows even out, so a large change is then other tenants' doing.
Routes routesOfAlikeFlows(const Reruns& reruns, const Scene& scene) {
  constexpr double kMostChangeByHash = 0.25;
  const size_t timesToTell = std::max(3, 6 - scene.observations.rails);  // fewer flows are more often alike by chance
  if (reruns.changeOfRepeats > kMostChangeOfRepeat) return Routes::ArePooled;
  if (reruns.change > kMostChangeByHash && !hasFewFlows(scene)) return Routes::ArePooled;
  const bool pairsChange = reruns.change > std::max(kRepeatability, 1.5 * reruns.changeOfRepeats);
  const bool sumsChange =
      reruns.changeOfSums > std::max(reruns.change / 4, hasFewFlows(scene) ? kMostChangeOfRepeat : 0);
  const bool wasOnceLucky = reruns.bestShare > kEvenlyHashedShare * scene.declaredShare(Fabric::kUnknown);
  if (pairsChange && sumsChange && wasOnceLucky) return Routes::Collide;
  constexpr size_t kTimesOfStripedLoad = 3;
  const bool stripesCount = scene.observations.striping == Striping::ChangesNothing;
  const size_t times = reruns.mostTimes + (stripesCount ? kTimesOfStripedLoad : 0);
  return times < timesToTell ? Routes::Unknown : Routes::ArePooled;
}

// A few flows may all collide alike, on one set of connections or under one load, and not on the next.
Routing routingOfFewFlows(const Spread& ofExchanges, Routes bySpread, Routing byReruns, int tier, const Scene& scene) {
  const int unlike = scene.fabric.tiers().empty() ? 0 : loadOfUnlikeFlows(tier, scene);
  // If one odd host is all that they differ by, only other pairs can tell.
  if (!ofExchanges.areAlike()) return {bySpread, unlike > 0 && !countOfParallelFlowsIfAlike(tier, scene) ? unlike : 0};
  // Flows also trade places on the one cable where they collide, so that load must tell first.
  if (unlike > 0 && Spread(kExchangeOnly, tier, kWholeTier, scene, unlike).routes() == Routes::Unknown)
    return {Routes::Unknown, unlike};
  return byReruns;
}

// Without a topology the mean has flows in it that passed no uplink. One host that dips must not set the level.
double levelOfFlows(int tier, double mean, const Scene& scene) {
  if (!scene.fabric.tiers().empty()) return mean;
  const std::vector<double> levels = Spread(kExchangeOnly, tier, kWholeTier, scene).levelsOfGroups();
  return levels.empty() ? mean : std::max(quantile(levels, 0.1), kEvenlyHashedShare * median(levels));
}

}  // namespace

Routing routingOf(int tier, int set, const Scene& scene, std::optional<int> load) {
  if (scene.observations.origin != Observations::Origin::Speeds) return {Routes::ArePooled};
  const Spread ofExchanges(kExchangeOnly, tier, set, scene, load);
  const Routes routes = routesOf(ofExchanges, tier, scene);
  // An exchange ends with the slower of its two ways, so flows may be alike in those though their sends differ.
  const bool asksSends = ofExchanges.areAlike() && scene.observations.rails > 1;
  if (routes == Routes::Collide ||
      (asksSends && routesOf(Spread(kSendsOnly, tier, set, scene, load), tier, scene) == Routes::Collide))
    return {Routes::Collide};
  if (ofExchanges.rounds() == 0) return {routes};
  const Reruns reruns = rerunsOf(tier, scene);
  const Routing byReruns{routesOfAlikeFlows(reruns, scene), reruns.latestRound};
  if (byReruns.routes == Routes::Collide) return byReruns;
  return hasFewFlows(scene) ? routingOfFewFlows(ofExchanges, routes, byReruns, tier, scene) : Routing{routes};
}

Routing settledRoutingOf(int tier, int set, const Scene& scene) {
  const Routing routing = routingOf(tier, set, scene);
  if (routing.routes != Routes::ArePooled || scene.observations.origin != Observations::Origin::Speeds) return routing;
  const Reruns reruns = rerunsOf(tier, scene);
  return {routesOfAlikeFlows(reruns, scene), reruns.latestRound};
}

bool hasLuckyFlows(int tier, int set, const Scene& scene) {
  std::vector<double> shares;
  for (const Meeting& flow : scene.observations.meetings) {
    const auto isUnder = [&](int node) { return scene.fabric.tiers()[tier].indexOf(node) == set; };
    if (!scene.loadsUplinks(flow, tier) || (set != kWholeTier && !isUnder(flow.nodes[0]) && !isUnder(flow.nodes[1])))
      continue;
    forRuns(flow, kAllRails, kSendsOnly, [&](const Run& run) {
      if (run.symptom == Symptom::Slow && !run.isWhollyExplained()) shares.push_back(run.share / run.limit);
    });
  }
  const double declared = scene.declaredShareOfTier(tier);
  constexpr size_t kFewestToTell = 24;
  return shares.size() < kFewestToTell || quantile(shares, 0.9) > kLuckyShare * declared;
}

void acceptCollisions(int tier, double level, const Scene& scene, UplinkFaults& faults) {
  faults.noteCollisions(level / scene.declaredShareOfTier(tier));
  const double left = levelOfFlows(tier, level, scene);
  const bool mayMeetOtherFlow = scene.observations.rails > 1 || quietPairsOf(scene.fabric) > 1;
  for (Meeting& flow : scene.observations.meetings) {
    if (!flow.isLoaded && !(flow.isExposed() && mayMeetOtherFlow)) continue;
    scene.observations.limit(flow, kAllRails, kAllTests, Symptom::Slow, left);
    flow.levelOfCollisions = static_cast<float>(left);
  }
}

void weighSpine(Shortfall found, const Scene& scene, UplinkFaults& faults) {
  const Observations& observations = scene.observations;
  const double declared = scene.declaredShareOfTier(found.tier);
  const Reruns reruns = rerunsOf(found.tier, scene);
  // A few flows may all be hashed to one link, and do far better on their next connections.
  const double levelWithLuck =
      hasFewFlows(scene) ? found.level / std::max(1 - reruns.changeOfSums, kHashedShare) : found.level;
  Routing routing{Routes::ArePooled};
  if (observations.origin == Observations::Origin::Speeds && levelWithLuck > kHashedShare * declared) {
    if (!hasLuckyFlows(found.tier, kWholeTier, scene)) {
      found.mayBeCollisions |= routingOf(found.tier, kWholeTier, scene).routes != Routes::ArePooled;
    } else if (found.rail == kAllRails) {
      routing = settledRoutingOf(found.tier, kWholeTier, scene);
    } else {
      routing = routingOf(found.tier, kWholeTier, scene);
    }
  }
  // Collisions spare no rail.
  if (routing.routes == Routes::Collide &&
      (found.rail == kAllRails || Spread(kExchangeOnly, found.tier, kWholeTier, scene).shareThatDiffers() > 0.5))
    return acceptCollisions(found.tier, found.level, scene, faults);

  if (routing.roundToRepeat > 0) found.roundToRepeat = routing.roundToRepeat;
  if (routing.routes == Routes::Unknown) found.score = std::min(found.score, 0.0);
  found.isCongestion = found.rail == kAllRails && reruns.comeAndGo;
  acceptSpine(found, scene, faults);
}

void acceptSpine(const Shortfall& found, const Scene& scene, UplinkFaults& faults) {
  faults.shortfalls.push_back(found);
  const bool isOfLogs = scene.observations.origin == Observations::Origin::Logs;
  std::optional<double> left;
  if (found.rail == kAllRails && !isOfLogs) left = levelOfFlows(found.tier, found.level, scene);
  // One pair may be enough to fill a weak uplink.
  const bool slowsQuietPairs = isOfLogs || found.score >= kSure;
  for (Meeting& flow : scene.observations.meetings) {
    if (flow.isLoaded || (slowsQuietPairs && flow.isExposed()))
      scene.observations.limit(flow, found.rail, kAllTests, Symptom::Slow, left);
  }
}

}  // namespace busbar::cluster::blame
