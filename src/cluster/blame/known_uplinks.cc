// With a topology, each switch's best round is held to the declared ratio and to its peers.
#include <algorithm>

#include "cluster/blame/worst_load.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// The best round bounds the capacity.
Load bestOf(const Loads& loads) {
  Load best;
  for (const auto& [round, load] : loads)
    best = {std::max(best.asked, load.asked), std::max(best.carried, load.carried)};
  return best;
}

Load sumOf(const Loads& loads) {
  Load sum;
  for (const auto& [round, load] : loads) sum += load;
  return sum;
}

class TierScale {
 public:
  TierScale(int tier, const Scene& scene, UplinkFaults& faults)
      : tier_(tier), scene_(scene), faults_(faults), switches_(scene.fabric.tiers()[tier]) {}

  void weigh() {
    constexpr int kMostLaggards = 8;  // each takes a pass over all flows; the theories get the rest
    for (int laggards = 0; laggards < kMostLaggards; ++laggards) {
      Table table = tableWithout(kWholeTier);
      if (table.empty()) return;
      const double ofAll = bestOf(table[kEverything]).level();
      std::optional<Shortfall> worst = worstLaggard(table);
      if (worst) worst->score = scoreOf({worst->set, worst->rail}, table);
      const bool isShortAlike = ofAll < allowed_ && (!worst || worst->score < 0);
      if (isShortAlike && eachDidWellOnce(table)) return weighWorstLoad(table);
      if (isShortAlike || (worst && mayBeUnlucky({worst->set, worst->rail}, table)))
        return weighSpine({tier_, kWholeTier, kAllRails, ofAll, kSure}, scene_, faults_);
      if (!worst && laggards == 0) weighWorstLoad(table);
      if (!worst) return;
      worst->mayBeTenants = varies(table.at({worst->set, worst->rail}));
      accept(*worst);
    }
  }

 private:
  bool passes(const Meeting& flow, int set) const {
    return switches_.indexOf(flow.nodes[0]) == set || switches_.indexOf(flow.nodes[1]) == set;
  }

  void weighWorstLoad(const Table& table) {
    std::optional<Shortfall> worst = worstLoadOf(table, tier_, scene_);
    if (!worst) return;
    if (routesOf(tier_, kWholeTier, scene_) != Routes::Collide) {
      worst = judgedByReruns(*worst, table, scene_);
      if (worst) accept(*worst);
    } else if (hasFewFlows(scene_)) {
      // Those are lucky in one load and unlucky in the next, so all loads together give the loss.
      weighSpine({tier_, kWholeTier, kAllRails, sumOf(table.at(kEverything)).level(), 0}, scene_, faults_);
    }
  }

  void accept(const Shortfall& found) {
    if (found.score > kWorthRetest) faults_.shortfalls.push_back(toldFromOtherEnd(found));
    for (Meeting& flow : scene_.observations.meetings) {
      if (flow.distance > tier_ && (found.set == kWholeTier || passes(flow, found.set)))
        scene_.observations.limit(flow, found.rail, kAllTests, Symptom::Slow);
    }
  }

  // Weak uplinks carry the same in each round that fills them.
  bool varies(const Loads& loads) const {
    const Load best = bestOf(loads);
    return std::any_of(loads.begin(), loads.end(), [&](const auto& each) {
      return each.second.asked >= best.carried && each.second.carried < std::sqrt(slow_) * best.carried;
    });
  }

  // Tenants take from some switches in every round, but not always from the same.
  bool eachDidWellOnce(const Table& table) const {
    Load bests;
    for (const auto& [bundle, loads] : table) {
      if (bundle.set != kWholeTier && bundle.rail == kAllRails) bests += bestOf(loads);
    }
    return bests.level() >= allowed_ && routesOf(tier_, kWholeTier, scene_) == Routes::ArePooled;
  }

  // Where routes collide, some uplinks are always the unluckiest. The rails of others that are as loaded show how far
  // luck goes, and it evens out over a switch's rails.
  bool mayBeUnlucky(const Bundle& bundle, const Table& table) const {
    constexpr double kMostDeviations = 4;
    constexpr int kFewestPeers = 4;
    constexpr double kDeviationOfFlow = 0.25;
    if (routesOf(tier_, kWholeTier, scene_) == Routes::ArePooled) return false;
    if (bundle.rail == kAllRails && !hasLuckyFlows(tier_, bundle.set, scene_)) return false;
    const double rails = bundle.rail == kAllRails ? scene_.observations.rails : 1;
    const double flows = bestOf(table.at(bundle)).asked;
    const Table others = bundle.rail == kAllRails ? tableWithout(bundle.set) : table;
    RunningMean levels;
    RunningMean squares;
    for (const auto& [peer, loads] : others) {
      const bool isAsLoaded = 4 * bestOf(loads).asked >= 3 * flows / rails;
      const bool isOtherRail = peer.rail != kAllRails && peer.rail != bundle.rail;
      if (!isOtherRail || (peer.set == kWholeTier) != (bundle.set == kWholeTier) || !isAsLoaded) continue;
      levels.add(sumOf(loads).level());
      squares.add(std::pow(sumOf(loads).level(), 2));
    }
    const double level = sumOf(table.at(bundle)).level();
    if (levels.count < kFewestPeers) {
      const double usual = others.empty() ? 1 : bestOf(others.at(kEverything)).level();
      if (bundle.rail == kAllRails && slow_ * bestOf(table.at(bundle)).level() <= kHashedShare * usual) return false;
      return level > std::sqrt(slow_) * usual - kMostDeviations * kDeviationOfFlow / std::sqrt(flows) &&
             routesOf(tier_, bundle.set, scene_) != Routes::ArePooled;
    }
    const double variance = std::max(0.0, squares.value() - std::pow(levels.value(), 2)) / rails;
    return level > std::sqrt(slow_) * levels.value() - kMostDeviations * std::sqrt(variance);
  }

  // Two switches under one parent load only each other. The flows that go further may tell them apart.
  Shortfall toldFromOtherEnd(Shortfall found) const {
    if (found.set == kWholeTier) return found;
    std::set<int> ends;
    std::map<int, Load> further;
    for (const Meeting& flow : scene_.observations.meetings) {
      for (const int node : flow.nodes) {
        if (flow.distance == tier_ + 1 && passes(flow, found.set)) ends.insert(switches_.indexOf(node));
        if (flow.distance > tier_ + 1) further[switches_.indexOf(node)] += loadOf(flow, found.rail);
      }
    }
    ends.erase(found.set);
    if (ends.size() != 1 || switches_.sets().size() == 2) return found;
    int other = *ends.begin();
    if (further[other].level() < further[found.set].level()) std::swap(other, found.set);
    const bool didBetter = further[other].asked > 0 && slow_ * further[other].level() > found.level;
    if (!didBetter || further[found.set].level() > slow_ * further[other].level()) found.otherSet = other;
    return found;
  }

  Table tableWithout(int leftOut) const {
    Table table;
    for (const Meeting& flow : scene_.observations.meetings) {
      if (flow.distance != tier_ + 1 || (leftOut != kWholeTier && passes(flow, leftOut))) continue;
      if (flow.rails.empty() || !(flow.hasExchanges() || flow.round == 0)) continue;
      for (int rail = kAllRails; rail < flow.railCount(); ++rail) {
        const Load load = loadOf(flow, rail);
        for (const int set : {kWholeTier, switches_.indexOf(flow.nodes[0]), switches_.indexOf(flow.nodes[1])})
          table[{set, rail}][{flow.round, flow.slice}] += load;
      }
    }
    return table;
  }

  // Of those that lag behind the rest, the one that accounts for most of the loss.
  std::optional<Shortfall> worstLaggard(const Table& table) const {
    std::vector<std::pair<Bundle, Load>> bests;
    for (const auto& [bundle, loads] : table) bests.emplace_back(bundle, bestOf(loads));
    std::optional<Shortfall> worst;
    double most = 0;
    for (const auto& [bundle, best] : bests) {
      if (best.level() >= slow_) continue;
      Loads rest = table.at(kEverything);
      for (const auto& [round, load] : table.at(bundle)) rest[round] += {-load.asked, -load.carried};
      const Load ofRest = bestOf(rest);
      const double loss = std::pow(ofRest.level() - best.level(), 2) * best.asked;
      if (ofRest.asked < 0.5 || loss <= most || best.level() >= ofRest.level()) continue;
      // Peers vouch for no more than they carried themselves. A misplaced host may flatter one.
      std::vector<double> carried{0};
      for (const auto& [peer, theirs] : bests) {
        if (bundle.isPeerOf(peer)) carried.push_back(theirs.carried);
      }
      std::sort(carried.begin(), carried.end(), std::greater<>());
      const double proven = carried[carried.size() > 3 ? 1 : 0];
      if (best.level() >= leastLevel(ofRest.level(), std::min(ofRest.level(), proven / best.asked))) continue;
      most = loss;
      worst = Shortfall{tier_, bundle.set, bundle.rail, best.level()};
    }
    return worst;
  }

  // It must meet the declared ratio if the rest do, and stay within the tolerance of them. Full uplinks differ more,
  // by how evenly a round loads them, so where the ratio is met half as much again is tolerated.
  double leastLevel(double ofRest, double ofPeers) const {
    const double byRatio = ofRest >= allowed_ ? allowed_ : std::min(allowed_, slow_ * ofPeers);
    return std::max(byRatio, (ofRest >= slow_ ? slow_ : std::pow(slow_, 1.5)) * ofPeers);
  }

  // Each round counts by how far outside the spread of its peers it is.
  double scoreOf(const Bundle& bundle, const Table& table) const {
    const Table others = bundle.rail == kAllRails ? tableWithout(bundle.set) : table;
    Loads usual;
    for (const auto& [peer, loads] : others) {
      if (!bundle.isPeerOf(peer)) continue;
      for (const auto& [round, load] : loads) usual[round] += load;
    }
    RunningMean variance;
    for (const auto& [peer, loads] : others) {
      if (!bundle.isPeerOf(peer)) continue;
      for (const auto& [round, load] : loads) variance.add(std::pow(load.level() - usual[round].level(), 2));
    }
    double score = -kCostOfPart - (bundle.rail == kAllRails ? 0 : kCostOfDetail);
    for (const auto& [round, load] : table.at(bundle)) {
      const double lag = std::max(0.0, usual[round].level() - load.level());
      const double bySpread = lag * lag / 2 / std::max(variance.value(), kRepeatability * kRepeatability);
      // Chance may halve any one flow.
      const bool lostMoreThanOne = lag * load.asked > 1;
      const double chance =
          lostMoreThanOne ? kChanceOfMeeting : std::clamp(load.asked * kChanceOfRun, kChanceOfRun, 1.0);
      score += std::min(bySpread, -std::log(chance));
    }
    return score;
  }

  const int tier_;
  const Scene& scene_;
  UplinkFaults& faults_;
  const Partition& switches_;
  const double slow_ = scene_.observations.slow;
  const double allowed_ = scene_.allowedShare(tier_ + 1);
};

}  // namespace

Load loadOf(const Meeting& flow, int rail) {
  Load load;
  forRuns(flow, rail, kExchangeOnly, [&](const Run& run) {
    const float carried = std::min(run.share, run.limit);
    if (run.symptom == Symptom::Slow && !run.isWhollyExplained()) load += {run.limit, carried, carried};
  });
  return load;
}

void weighKnownUplinks(const Scene& scene, UplinkFaults& faults) {
  for (int tier = 0; tier < static_cast<int>(scene.fabric.tiers().size()); ++tier)
    TierScale(tier, scene, faults).weigh();
}

}  // namespace busbar::cluster::blame
