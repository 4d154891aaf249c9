// A route lasts as long as its connection. So where routes collide, flows that share their switches differ, yet each
// repeats its own speed. On one full link they are alike, or trade places. It takes a load that ran twice to tell.
#include <algorithm>

#include "cluster/blame/parallel_flows.h"
#include "cluster/blame/reruns.h"
#include "cluster/blame/uplinks.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// By round, by switch or else by pair, by the switch at their other end, and by what other faults leave them.
using RepeatedFlows = std::map<std::tuple<int, int, int, float>, std::vector<const Run*>>;

RepeatedFlows repeatedFlowsOf(Tests tests, int tier, int set, const Scene& scene, std::optional<int> load) {
  const std::vector<Partition>& tiers = scene.fabric.tiers();
  RepeatedFlows groups;
  for (const Meeting& flow : scene.observations.meetings) {
    if (!scene.loadsUplinks(flow, tier) || (load && scene.observations.firstLike(flow.round) != load)) continue;
    int place = tiers.empty() ? flow.nodes[0] : tiers[tier].indexOf(flow.nodes[0]);
    if (set != kWholeTier && tiers[tier].indexOf(flow.nodes[1]) == set) place = set;
    if (set != kWholeTier && place != set) continue;
    // Flows to different switches may pass different tiers that the topology lacks. With one rail they are too few to
    // part.
    int ends = 0;
    if (!tiers.empty() && flow.railCount() > 1)
      ends = tiers[tier].indexOf(flow.nodes[0]) + tiers[tier].indexOf(flow.nodes[1]);
    forRuns(flow, kAllRails, tests, [&](const Run& run) {
      if (run.again == 0 || run.isWhollyExplained()) return;
      // Sends load the two directions differently.
      const int sender = run.measurement->nodes[0];
      const int from = tests == kExchangeOnly || tiers.empty() ? place : tiers[tier].indexOf(sender);
      groups[{flow.round, from, ends, run.limit}].push_back(&run);
    });
  }
  return groups;
}

// How each flow differs from the rest of its group, in its first repeat and in its second.
struct Spread {
  std::vector<double> levels{};  // of each group
  std::set<int> rounds{};
  RunningMean differ{};
  std::map<int, int> differingByRail{};
  double firstSquares = 0;
  double secondSquares = 0;
  double products = 0;

  void add(const std::vector<const Run*>& group, double slow) {
    constexpr double kMostCounted = 0.15;      // so that one run which chance halved does not decide
    constexpr double kLeastDifference = 0.05;  // TCP on one full link keeps differences of a few percent
    std::vector<double> firsts;
    std::vector<double> seconds;
    RunningMean level;
    for (const Run* run : group) {
      // Healthy pairs differ too, and repeat their speed, so the fastest count as alike.
      firsts.push_back(std::min<double>(std::sqrt(slow), run->share / run->limit));
      seconds.push_back(std::min<double>(std::sqrt(slow), run->share / run->limit * run->again));
      level.add(std::min(1.0F, run->share / run->limit));
    }
    levels.push_back(level.value());
    rounds.insert(group[0]->measurement->round);
    const auto isFast = [&](const Run* run) { return run->share >= slow * run->limit; };
    if (std::all_of(group.begin(), group.end(), isFast)) return;
    const double usualFirst = median(firsts);
    const double usualSecond = median(seconds);
    for (size_t flow = 0; flow < group.size() && group.size() > 1; ++flow) {
      const double first = std::clamp(firsts[flow] / usualFirst - 1, -kMostCounted, kMostCounted);
      const double second = std::clamp(seconds[flow] / usualSecond - 1, -kMostCounted, kMostCounted);
      const bool differs = std::min(std::abs(first), std::abs(second)) > kLeastDifference;
      differ.add(differs ? 1 : 0);
      differingByRail[group[flow]->measurement->gpus[0]] += differs ? 1 : 0;
      firstSquares += first * first;
      secondSquares += second * second;
      products += first * second;
    }
  }

  // One weak rail differs from the others too, so the rail that differs most is left out.
  bool areAlike() const {
    constexpr double kLeastShareThatDiffers = 0.1;
    if (differingByRail.size() < 2) return differ.value() < kLeastShareThatDiffers;
    int most = 0;
    for (const auto& [rail, count] : differingByRail) most = std::max(most, count);
    const auto rails = static_cast<double>(differingByRail.size());
    return differ.sum - most < kLeastShareThatDiffers * differ.count * (1 - 1 / rails);
  }
  double correlation() const { return products == 0 ? 0 : products / std::sqrt(firstSquares * secondSquares); }
};

Spread spreadOf(Tests tests, int tier, int set, const Scene& scene, std::optional<int> load = {}) {
  Spread spread;
  for (const auto& [group, runs] : repeatedFlowsOf(tests, tier, set, scene, load))
    spread.add(runs, scene.observations.slow);
  return spread;
}

// The correlation of the two repeats must be clear of its standard error, on one side or the other.
Routes routesOf(const Spread& spread) {
  constexpr double kDividingCorrelation = 0.4;
  constexpr int kAmpleFlows = 64;
  if (spread.levels.empty()) return Routes::Unknown;
  if (spread.areAlike()) return Routes::ArePooled;
  const double correlation = spread.correlation();
  const double error = spread.differ.count >= kAmpleFlows ? 0 : 1.5 / std::sqrt(spread.differ.count);
  if (correlation > kDividingCorrelation + error) return Routes::Collide;
  return correlation < kDividingCorrelation - error || spread.levels.size() >= kAmpleFlows / 4 ? Routes::ArePooled
                                                                                               : Routes::Unknown;
}

// Flows also differ if their switches do, or if the topology is wrong about a host. Parallel flows tell, but a few of
// those may be alike by chance.
Routes routesOf(const Spread& spread, int tier, const Scene& scene) {
  constexpr int kAmpleSets = 12;
  constexpr int kFewestSets = 2;
  constexpr size_t kMostRounds = 3;
  const Routes routes = routesOf(spread);
  if (routes == Routes::ArePooled || spread.rounds.empty() || scene.fabric.tiers().empty()) return routes;
  const std::optional<int> alike = countOfParallelFlowsIfAlike(tier, scene);
  if (!alike) return routes;
  if (*alike >= kAmpleSets) return Routes::ArePooled;
  if (spread.rounds.size() < kMostRounds) return Routes::Unknown;
  return *alike >= kFewestSets ? Routes::ArePooled : routes;
}

// With many queue pairs and few uplinks, every flow meets the fullest link, so all are alike. But that link carries
// another number of them on new connections, while pooled uplinks always carry the same sum, however they part it.
// Many flows even out, so a large change is then other tenants' doing.
Routes routesOfAlikeFlows(const Reruns& reruns, const Scene& scene) {
  constexpr double kMostChangeOfRepeat = 0.05;
  constexpr double kMostChangeByHash = 0.25;
  const size_t timesToTell = hasFewFlows(scene) ? 4 : 3;
  if (reruns.changeOfRepeats > kMostChangeOfRepeat) return Routes::ArePooled;
  if (reruns.change > kMostChangeByHash && !hasFewFlows(scene)) return Routes::ArePooled;
  const bool pairsChange = reruns.change > std::max(kRepeatability, 1.5 * reruns.changeOfRepeats);
  const bool wasOnceLucky = reruns.bestShare > kEvenlyHashedShare * scene.declaredShare(Fabric::kUnknown);
  if (reruns.swapFates || (pairsChange && wasOnceLucky && reruns.changeOfSums > reruns.change / 4))
    return Routes::Collide;
  return reruns.mostTimes < timesToTell ? Routes::Unknown : Routes::ArePooled;
}

}  // namespace

Routes routesOf(int tier, int set, const Scene& scene, std::optional<int> load) {
  if (scene.observations.origin != Observations::Origin::Speeds) return Routes::ArePooled;
  const Spread ofExchanges = spreadOf(kExchangeOnly, tier, set, scene, load);
  // An exchange ends with the slower of its two ways, so flows may be alike in those though their sends differ.
  const bool sendsCollide = ofExchanges.areAlike() && scene.observations.rails > 1 &&
                            routesOf(spreadOf(kSendsOnly, tier, set, scene, load), tier, scene) == Routes::Collide;
  const Routes routes = sendsCollide ? Routes::Collide : routesOf(ofExchanges, tier, scene);
  if (routes == Routes::Collide || ofExchanges.levels.empty() || !hasFewFlows(scene)) return routes;
  const Routes byReruns = routesOfAlikeFlows(rerunsOf(tier, scene), scene);
  if (byReruns == Routes::Collide) return Routes::Collide;
  if (!ofExchanges.areAlike()) return routes;
  return roundThatMayShowRoutes(tier, scene) ? Routes::Unknown : byReruns;
}

std::optional<int> roundThatMayShowRoutes(int tier, const Scene& scene) {
  if (scene.fabric.tiers().empty() || !hasFewFlows(scene)) return std::nullopt;
  return roundOfUnlikeFlowsToRepeat(tier, scene);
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
  const double declared = scene.declaredShare(scene.fabric.tiers().empty() ? Fabric::kUnknown : tier + 1);
  return shares.empty() || quantile(shares, 0.9) > kLuckyShare * declared;
}

void weighSpine(Shortfall found, const Scene& scene, UplinkFaults& faults) {
  const bool hasTopology = !scene.fabric.tiers().empty();
  Observations& observations = scene.observations;
  const Spread spread = spreadOf(kExchangeOnly, found.tier, kWholeTier, scene);
  // Without a topology the mean has flows in it that passed no uplink.
  // One host that dips must not set the level.
  const double level = hasTopology || spread.levels.empty()
                           ? found.level
                           : std::max(quantile(spread.levels, 0.1), kEvenlyHashedShare * median(spread.levels));
  const double declared = scene.declaredShare(hasTopology ? found.tier + 1 : Fabric::kUnknown);
  const bool mayCollide = observations.origin == Observations::Origin::Speeds &&
                          found.level > kHashedShare * declared && hasLuckyFlows(found.tier, kWholeTier, scene);
  Routes routes = mayCollide ? routesOf(found.tier, kWholeTier, scene) : Routes::ArePooled;
  const Reruns reruns = rerunsOf(found.tier, scene);
  // Without a topology, the shortfall's own level is that of the unluckiest round.
  const double usual = spread.levels.empty() ? found.level : std::max(found.level, median(spread.levels));
  const bool isMild = found.rail == kAllRails && usual > kEvenlyHashedShare * declared;
  const bool needsReruns = mayCollide && isMild && routes == Routes::ArePooled;
  if (needsReruns) routes = routesOfAlikeFlows(reruns, scene);
  if (needsReruns || (hasFewFlows(scene) && spread.areAlike() && reruns.latestRound > 0))
    found.roundToRepeat = reruns.latestRound;
  found.roundToRepeat = roundThatMayShowRoutes(found.tier, scene).value_or(found.roundToRepeat);
  found.isCongestion = found.rail == kAllRails && reruns.comeAndGo;
  if (routes == Routes::Unknown) found.score = std::min(found.score, 0.0);
  // Collisions spare no rail.
  const bool collides = routes == Routes::Collide && (found.rail == kAllRails || spread.differ.value() > 0.5);
  if (collides) {
    faults.levelOfCollisions = std::min(found.level / declared, faults.levelOfCollisions.value_or(1));
    found.rail = kAllRails;
  } else {
    faults.shortfalls.push_back(found);
  }
  const bool isOfLogs = observations.origin == Observations::Origin::Logs;
  const std::optional<double> left = found.rail == kAllRails && !isOfLogs ? std::optional(level) : std::nullopt;
  // One pair may be enough to fill a weak uplink.
  const bool slowsQuietPairs = isOfLogs || collides || found.score >= kSure;
  for (Meeting& flow : observations.meetings) {
    if (!flow.isLoaded && !(slowsQuietPairs && flow.isExposed())) continue;
    observations.limit(flow, found.rail, kAllTests, Symptom::Slow, left);
    if (collides && left) flow.levelOfCollisions = static_cast<float>(*left);
  }
}

}  // namespace busbar::cluster::blame
