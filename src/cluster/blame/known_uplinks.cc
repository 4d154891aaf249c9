// With a topology, each switch's best round is held to the declared ratio and to its peers.
#include <algorithm>

#include "cluster/blame/bad_luck.h"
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

class TierScale {
 public:
  TierScale(int tier, const Scene& scene, UplinkFaults& faults)
      : tier_(tier), scene_(scene), faults_(faults), switches_(scene.fabric.tiers()[tier]) {}

  void weigh() {
    constexpr int kMostLaggards = 8;  // each takes a pass over all flows; the theories get the rest
    for (int laggards = 0; laggards < kMostLaggards; ++laggards) {
      const Table table = tableOf(tier_, scene_);
      if (table.empty()) return;
      const double ofAll = bestOf(table.at(kEverything)).level();
      std::optional<Shortfall> worst = worstLaggard(table);
      if (worst) worst->score = scoreOf({worst->set, worst->rail}, table);
      const bool isShortAlike = ofAll < allowed_ && (!worst || worst->score < 0);
      if (worst && !isShortAlike && !mayBeUnlucky({worst->set, worst->rail}, table)) {
        worst->mayBeTenants = varies(table.at({worst->set, worst->rail}));
        worst->isCongestion = changesInHold(table.at({worst->set, worst->rail}));
        accept(*worst);
        continue;
      }
      if (acceptsUnluckiest(table)) continue;
      if (isShortAlike ? eachDidWellOnce(table) : !worst && laggards == 0) return weighWorstLoad(table);
      if (isShortAlike || worst) weighSpine({tier_, kWholeTier, kAllRails, ofAll, kSure}, scene_, faults_);
      return;
    }
  }

 private:
  // Returns whether one may well be weak, and so must not pass. More loads settle a lesser doubt.
  bool acceptsUnluckiest(const Table& table) {
    if (routes() != Routes::Collide) return false;
    const std::optional<Shortfall> found = leastLikeBadLuck(table, tier_, scene_);
    if (!found || found->score <= kWorthRetest) return false;
    if (found->score < -kCostOfDetail) {
      faults_.tierToLoad = tier_;
      return false;
    }
    accept(*found);
    return true;
  }

  Routes routes() const { return routingOf(tier_, kWholeTier, scene_).routes; }

  bool passes(const Meeting& flow, int set) const {
    return switches_.indexOf(flow.nodes[0]) == set || switches_.indexOf(flow.nodes[1]) == set;
  }

  void weighWorstLoad(const Table& table) {
    if (routes() != Routes::Collide) {
      std::optional<Shortfall> worst = worstLoadOf(table, tier_, scene_);
      if (worst) worst = judgedByReruns(*worst, table, scene_);
      if (!worst) return;
      // Weak uplinks would not have carried so much more at another time.
      worst->isCongestion = worst->level < slow_ * slow_ * bestOf(table.at({worst->set, worst->rail})).level();
      accept(*worst);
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

  // No route changes while its connections last.
  bool changesInHold(const Loads& loads) const {
    return std::any_of(loads.begin(), loads.end(), [&](const auto& each) {
      const auto first = loads.find({each.first.first, 0});
      if (first == loads.end()) return false;
      const auto [least, most] = std::minmax(first->second.carried, each.second.carried);
      return least < slow_ * most;
    });
  }

  // Tenants take from some switches in every round, but not always from the same.
  bool eachDidWellOnce(const Table& table) const {
    Load bests;
    for (const auto& [bundle, loads] : table) {
      if (bundle.set != kWholeTier && bundle.rail == kAllRails) bests += bestOf(loads);
    }
    return bests.level() >= allowed_ && routes() == Routes::ArePooled;
  }

  // Where routes collide, some uplinks are always the unluckiest. The rails of others that are as loaded show how far
  // luck goes, and it evens out over a switch's rails.
  bool mayBeUnlucky(const Bundle& bundle, const Table& table) const {
    constexpr double kMostDeviations = 4;
    constexpr size_t kFewestPeers = 4;
    constexpr double kDeviationOfFlow = 0.25;
    if (routes() == Routes::ArePooled) return false;
    if (bundle.rail == kAllRails && !hasLuckyFlows(tier_, bundle.set, scene_)) return false;
    const double rails = bundle.rail == kAllRails ? scene_.observations.rails : 1;
    const double flows = bestOf(table.at(bundle)).asked;
    const Table others = bundle.rail == kAllRails ? tableWithout(bundle.set) : table;
    std::vector<double> levels;
    for (const auto& [peer, loads] : others) {
      const bool isAsLoaded = 4 * bestOf(loads).asked >= 3 * flows / rails;
      const bool isOtherRail = peer.rail != kAllRails && peer.rail != bundle.rail;
      if (isOtherRail && (peer.set == kWholeTier) == (bundle.set == kWholeTier) && isAsLoaded)
        levels.push_back(sumOf(loads).level());
    }
    const double level = sumOf(table.at(bundle)).level();
    if (levels.size() < kFewestPeers) {
      const double usual = others.empty() ? 1 : bestOf(others.at(kEverything)).level();
      if (bundle.rail == kAllRails && slow_ * bestOf(table.at(bundle)).level() <= kHashedShare * usual) return false;
      return level > std::sqrt(slow_) * usual - kMostDeviations * kDeviationOfFlow / std::sqrt(flows) &&
             routingOf(tier_, bundle.set, scene_).routes != Routes::ArePooled;
    }
    return level > std::sqrt(slow_) * mean(levels) - kMostDeviations * std::sqrt(varianceOf(levels) / rails);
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

  Table tableWithout(int set) const { return tableOf(tier_, scene_, {{set, kAllRails}, 0}); }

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
    // Distance takes part of the tolerance from peers that were not held back at all.
    if (ofPeers >= slow_) return std::max(byRatio, slow_ * std::max(ofPeers, 1 - 2 * kRepeatability));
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
    std::map<Moment, double> mostOfPeers;
    for (const auto& [peer, loads] : table) {
      if (!bundle.isPeerOf(peer)) continue;
      for (const auto& [round, load] : loads) {
        const auto own = table.at(bundle).find(round);
        if (own != table.at(bundle).end())
          mostOfPeers[round] = std::max(mostOfPeers[round], load.level() * std::min(load.asked, own->second.asked));
      }
    }
    for (const auto& [round, load] : table.at(bundle)) {
      // Within the declared ratio, uplinks that carry as much as any other under a full load speak for themselves.
      const bool isFullLoad = 4 * table.at(kEverything).at(round).asked >= 3 * bestOf(table.at(kEverything)).asked;
      if (isFullLoad && bestOf(table.at(bundle)).level() >= allowed_ &&
          load.carried >= std::sqrt(slow_) * mostOfPeers[round]) {
        score -= kOneRun;
        continue;
      }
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

void weighKnownUplinks(const Scene& scene, UplinkFaults& faults) {
  for (int tier = 0; tier < static_cast<int>(scene.fabric.tiers().size()); ++tier)
    TierScale(tier, scene, faults).weigh();
}

}  // namespace busbar::cluster::blame
