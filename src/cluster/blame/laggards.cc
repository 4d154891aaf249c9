#include "cluster/blame/laggards.h"

#include <algorithm>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

class LaggardSearch {
 public:
  LaggardSearch(const Table& table, int tier, const Scene& scene) : table_(table), tier_(tier), scene_(scene) {
    for (const auto& [bundle, loads] : table) bests_.emplace_back(bundle, bestOf(loads));
  }

  std::optional<Shortfall> worst() const {
    std::optional<Shortfall> found;
    double most = 0;
    for (const auto& [bundle, best] : bests_) {
      if (best.level() >= slow_) continue;
      Loads rest = table_.at(kEverything);
      for (const auto& [round, load] : table_.at(bundle)) rest[round] += {-load.asked, -load.carried};
      const Load ofRest = bestOf(rest);
      const double loss = std::pow(ofRest.level() - best.level(), 2) * best.asked;
      if (ofRest.asked < 0.5 || loss <= most || best.level() >= ofRest.level()) continue;
      const double ofPeers = std::min(ofRest.level(), provenByPeersOf(bundle) / best.asked);
      if (best.level() >= leastLevel(ofRest.level(), ofPeers)) continue;
      most = loss;
      found = Shortfall{tier_, bundle.set, bundle.rail, best.level()};
    }
    if (found) found->score = scoreOf({found->set, found->rail});
    return found;
  }

 private:
  // Peers vouch for no more than they carried themselves. A misplaced host may flatter one.
  double provenByPeersOf(const Bundle& bundle) const {
    const Load own = bestOf(table_.at(bundle));
    const double rails = bundle.rail == kAllRails ? scene_.observations.rails : 1;
    std::vector<double> carried{0};
    int asLoaded = 0;
    for (const auto& [peer, theirs] : bests_) {
      if (!bundle.isPeerOf(peer)) continue;
      carried.push_back(rails * vouchedBy(theirs.inPairs(rails), own.inPairs(rails), tier_, scene_));
      asLoaded += 4 * theirs.asked >= 3 * own.asked ? 1 : 0;
    }
    const bool takesSecond = carried.size() > 3 || (asLoaded == 2 && own.level() >= scene_.declaredShare(tier_ + 1));
    std::sort(carried.begin(), carried.end(), std::greater<>());
    return carried[takesSecond ? 1 : 0];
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
  double scoreOf(const Bundle& bundle) const {
    const Table others = tableOfPeers(bundle, table_, tier_, scene_);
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
    double score = -costOf(bundle);
    for (const auto& [round, load] : table_.at(bundle)) {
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

  const Table& table_;
  const int tier_;
  const Scene& scene_;
  const double slow_ = scene_.observations.slow;
  const double allowed_ = scene_.allowedShare(tier_ + 1);
  std::vector<std::pair<Bundle, Load>> bests_;
};

}  // namespace

std::optional<Shortfall> worstLaggardOf(const Table& table, int tier, const Scene& scene) {
  return LaggardSearch(table, tier, scene).worst();
}

}  // namespace busbar::cluster::blame
