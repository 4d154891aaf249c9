// With a topology, each switch's best round is held to the declared ratio and to its peers.
#include <algorithm>

#include "cluster/blame/bad_luck.h"
#include "cluster/blame/laggards.h"
#include "cluster/blame/striped_loads.h"
#include "cluster/blame/striping.h"
#include "cluster/blame/worst_load.h"

namespace busbar::cluster::blame {
namespace {

class TierScale {
 public:
  TierScale(int tier, const Scene& scene, UplinkFaults& faults)
      : tier_(tier), scene_(scene), faults_(faults), switches_(scene.fabric.tiers()[tier]) {}

  void weigh() {
    const bool isHashed = tier_ == 0 && scene_.observations.areRoutesHashed;
    const Striping striping = isHashed ? Striping::Helps : stripingOf(tier_, scene_);
    if (striping == Striping::Helps) return weighStripedLoads();
    const WorthStriping worth = worthStriping(tier_, scene_);
    const std::optional<Shortfall> halved = mayBeHalved();
    weighPlainLoads();
    const auto isOwn = [&](const Shortfall& one) { return one.tier == tier_ && one.score >= 0; };
    const bool fallsShort = std::any_of(faults_.shortfalls.begin(), faults_.shortfalls.end(), isOwn);
    if (routes_ == Routes::ArePooled && faults_.shortfalls.empty()) weighStripedRails();
    if (halved && faults_.levelOfCollisions && faults_.shortfalls.empty()) faults_.shortfalls.push_back(*halved);
    if (worth == WorthStriping::Yes || (worth == WorthStriping::IfShort && (fallsShort || faults_.levelOfCollisions)))
      faults_.nextLoad = {tier_, true};
    for (Shortfall& shortfall : faults_.shortfalls) shortfall.mayBeCollisions |= striping == Striping::MayHelp;
  }

 private:
  static constexpr int kMostLaggards = 8;  // each takes a pass over all flows; the theories get the rest

  void weighStripedLoads() {
    for (int laggards = 0; laggards < kMostLaggards; ++laggards) {
      std::optional<Shortfall> weakest = weakestUnderStripes(tier_, scene_);
      if (weakest && weakest->score < kSure && faults_.shortfalls.empty())
        faults_.askFor({tier_, true, weakest->roundToRepeat});
      if (!weakest || weakest->score < kMustNotPass) break;
      weakest->isCongestion = onceCarriedFarMore(*weakest);
      accept(*weakest);
    }
    // The host that rested in the first has left its switch room to spare.
    const bool ranOnce = scene_.observations.stripedRuns.back().round == 1;
    if (ranOnce && scene_.fabric.size() % 2 == 1 && switches_.sets().size() > 2) faults_.askFor({tier_, true});
    const Table table = tableOf(tier_, scene_);
    if (table.empty()) return;
    const Load rest = sumOf(table.at(kEverything));
    if (rest.asked > 0) acceptCollisions(tier_, rest.level(), scene_, faults_);
  }

  // Plain flows share pooled uplinks so unevenly that a weak rail may hide among them.
  void weighStripedRails() {
    const std::optional<Shortfall> weakest = weakestUnderStripes(tier_, scene_);
    if (!weakest || weakest->rail == kAllRails || weakest->score <= kWorthRetest) return;
    if (weakest->score < kSure) faults_.askFor({tier_, true, weakest->roundToRepeat});
    if (weakest->score >= 0) accept(*weakest);
  }

  // Under a plain load. Weak uplinks would not have, as stripes lose only about a third.
  bool onceCarriedFarMore(const Shortfall& striped) const {
    constexpr double kLeastShareOfStripes = 0.62;
    const Loads loads = tableOf(tier_, scene_).at(bundleOf(striped));
    const double fullest = bestOf(loads).asked;
    return std::any_of(loads.begin(), loads.end(), [&](const auto& load) {
      return load.second.asked >= fullest && striped.level < kLeastShareOfStripes * load.second.level();
    });
  }

  // Half of the uplinks could have carried all that it ever did. Where stripes cannot tell, only more luck can.
  std::optional<Shortfall> mayBeHalved() const {
    constexpr double kOverHalf = 0.53;
    if (!scene_.observations.lacksStripes && !hasFewFlows(scene_)) return std::nullopt;
    std::optional<Shortfall> lowest;
    for (const auto& [bundle, loads] : tableOf(tier_, scene_)) {
      const double level = bestOf(loads).level();
      if (bundle.set != kWholeTier && level < (lowest ? lowest->level : kOverHalf * declared_))
        lowest = Shortfall{tier_, bundle.set, bundle.rail, level, kMustNotPass};
    }
    return lowest;
  }

  void weighPlainLoads() {
    for (int laggards = 0; laggards < kMostLaggards; ++laggards) {
      const Table table = tableOf(tier_, scene_);
      if (table.empty()) return;
      routes_ = routingOf(tier_, kWholeTier, scene_).routes;
      const Shortfall ofAll{tier_, kWholeTier, kAllRails, bestOf(table.at(kEverything)).level(), kSure};
      const std::optional<Shortfall> worst = worstLaggardOf(table, tier_, scene_);
      const bool isShortAlike = ofAll.level < allowed_ && (!worst || worst->score < 0);
      // What is left of one in doubt is its flows without load, and those are for the theories.
      if (worst && judged_.count(bundleOf(*worst)) > 0) return;
      // One that hardly lags must not hide a load that fell far short.
      if (laggards == 0 && worst && worst->score < kMustNotPass && !isShortAlike && routes_ != Routes::Collide) {
        weighWorstLoad(table);
        if (!faults_.shortfalls.empty()) return;
      }
      if (worst && !isShortAlike && acceptsLaggard(*worst, table)) continue;
      if (acceptsUnluckiest(table)) continue;
      if (isShortAlike) return eachDidWellOnce(table) ? weighWorstLoad(table) : weighSpine(ofAll, scene_, faults_);
      if (worst) return weighSpine(ofAll, scene_, faults_);
      if (laggards == 0) weighWorstLoad(table);
      return;
    }
  }

  bool acceptsLaggard(Shortfall laggard, const Table& table) {
    const Bundle bundle = bundleOf(laggard);
    if (routes_ != Routes::ArePooled && mayBeBadLuck(bundle, table, tier_, scene_)) return false;
    if (mayLoseMostToCollisions(laggard, table)) weighCollisions(laggard);
    laggard.mayBeTenants = varies(table.at(bundle));
    laggard.isCongestion = changesInHold(table.at(bundle));
    accept(laggard);
    return true;
  }

  // Collisions grow with the load, so a switch that carries about as much as any other has no peer to be held to.
  bool mayLoseMostToCollisions(const Shortfall& laggard, const Table& table) const {
    const Bundle own = bundleOf(laggard);
    const auto carriedMore = [&](const auto& other) {
      return own.isPeerOf(other.first) &&
             std::sqrt(slow_) * bestOf(other.second).carried > bestOf(table.at(own)).carried;
    };
    return laggard.rail == kAllRails && laggard.level > kHashedShare * declared_ &&
           std::none_of(table.begin(), table.end(), carriedMore);
  }

  void weighCollisions(Shortfall& laggard) {
    if (laggard.level <= kEvenlyHashedShare * declared_) {
      laggard.mayBeCollisions = routingOf(tier_, laggard.set, scene_).routes != Routes::ArePooled;
      return;
    }
    const Routing routing = settledRoutingOf(tier_, laggard.set, scene_);
    if (routing.routes == Routes::Collide) {
      faults_.noteCollisions(laggard.level / declared_);
      laggard.score = -INFINITY;
    } else if (routing.routes == Routes::Unknown) {
      laggard.score = std::min(laggard.score, 0.0);
      laggard.roundToRepeat = routing.roundToRepeat;
    }
  }

  // Returns whether one may well be weak, and so must not pass. More loads settle a lesser doubt.
  bool acceptsUnluckiest(const Table& table) {
    if (routes_ != Routes::Collide) return false;
    const std::optional<Shortfall> found = leastLikeBadLuck(table, tier_, scene_);
    if (!found || found->score <= kWorthRetest) return false;
    if (found->score < kMustNotPass) {
      faults_.askFor({tier_});
      return false;
    }
    accept(*found);
    return true;
  }

  bool passes(const Meeting& flow, int set) const {
    return switches_.indexOf(flow.nodes[0]) == set || switches_.indexOf(flow.nodes[1]) == set;
  }

  void weighWorstLoad(const Table& table) {
    if (routes_ != Routes::Collide) {
      std::optional<Shortfall> worst = worstLoadOf(table, tier_, scene_);
      if (worst) worst = judgedByReruns(*worst, table, scene_);
      if (!worst) return;
      // Weak uplinks would not have carried so much more at another time.
      worst->isCongestion = worst->level < slow_ * slow_ * bestOf(table.at(bundleOf(*worst))).level();
      accept(*worst);
    } else if (hasFewFlows(scene_)) {
      // Those are lucky in one load and unlucky in the next, so all loads together give the loss.
      weighSpine({tier_, kWholeTier, kAllRails, sumOf(table.at(kEverything)).level(), 0}, scene_, faults_);
    }
  }

  void accept(const Shortfall& found) {
    judged_.insert(bundleOf(found));
    if (found.score > kWorthRetest) faults_.shortfalls.push_back(toldFromOtherEnd(found));
    for (Meeting& flow : scene_.observations.meetings) {
      const bool maySlowIt = flow.isLoaded || found.score >= 0;
      if (maySlowIt && flow.distance > tier_ && (found.set == kWholeTier || passes(flow, found.set)))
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
    return bests.level() >= allowed_ && routes_ == Routes::ArePooled;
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

  const int tier_;
  const Scene& scene_;
  UplinkFaults& faults_;
  const Partition& switches_;
  const double slow_ = scene_.observations.slow;
  const double allowed_ = scene_.allowedShare(tier_ + 1);
  const double declared_ = scene_.declaredShare(tier_ + 1);
  std::set<Bundle> judged_;
  Routes routes_ = Routes::Unknown;  // of the flows that no laggard explains so far
};

}  // namespace

void weighKnownUplinks(const Scene& scene, UplinkFaults& faults) {
  for (int tier = 0; tier < static_cast<int>(scene.fabric.tiers().size()); ++tier)
    TierScale(tier, scene, faults).weigh();
}

}  // namespace busbar::cluster::blame
