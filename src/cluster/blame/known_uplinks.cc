// With a topology, each switch's best round is held to the declared ratio and to its peers.
#include <algorithm>

#include "cluster/blame/bad_luck.h"
#include "cluster/blame/laggards.h"
#include "cluster/blame/striped_uplinks.h"
#include "cluster/blame/worst_load.h"

namespace busbar::cluster::blame {
namespace {

class TierScale {
 public:
  TierScale(int tier, const Scene& scene, UplinkFaults& faults) : tier_(tier), scene_(scene), faults_(faults) {}

  void weigh() {
    const std::optional<Shortfall> halved = mayBeHalved();
    weighLoads();
    if (routes_ == Routes::ArePooled && faults_.shortfalls.empty()) weighStripedRails(tier_, scene_, faults_);
    if (halved && faults_.levelOfCollisions && faults_.shortfalls.empty()) faults_.shortfalls.push_back(*halved);
  }

 private:
  // Half of the uplinks could have carried all that it ever did. Where stripes cannot tell, only more luck can.
  std::optional<Shortfall> mayBeHalved() const {
    constexpr double kOverHalf = 0.53;
    if (scene_.observations.striping != Striping::LacksChannels && !hasFewFlows(scene_)) return std::nullopt;
    std::optional<Shortfall> lowest;
    for (const auto& [bundle, loads] : tableOf(tier_, scene_)) {
      const double level = bestOf(loads).level();
      if (bundle.set != kWholeTier && level < (lowest ? lowest->level : kOverHalf * declared_))
        lowest = Shortfall{tier_, bundle.set, bundle.rail, level, kMustNotPass};
    }
    return lowest;
  }

  void weighLoads() {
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
        if (acceptsWorstLoad(table)) continue;
        if (!faults_.shortfalls.empty()) return;
      }
      if (worst && !isShortAlike && acceptsLaggard(*worst, table)) continue;
      if (acceptsUnluckiest(table)) continue;
      if (isShortAlike ? !eachDidWellOnce(table) : worst.has_value()) return weighSpine(ofAll, scene_, faults_);
      if (!acceptsWorstLoad(table)) return;
    }
  }

  bool acceptsLaggard(Shortfall laggard, const Table& table) {
    const Bundle bundle = bundleOf(laggard);
    if (routes_ != Routes::ArePooled && mayBeBadLuck(bundle, table, tier_, scene_)) return false;
    if (mayLoseMostToCollisions(laggard, table)) weighCollisions(laggard);
    noteChanges(table.at(bundle), slow_, laggard);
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
      if (!faults_.tierToLoad) faults_.tierToLoad = tier_;
      return false;
    }
    accept(*found);
    return true;
  }

  // Returns whether a switch surely fell short, so that the rest can be weighed without its flows.
  bool acceptsWorstLoad(const Table& table) {
    if (routes_ == Routes::Collide) {
      // A few flows are lucky in one load and unlucky in the next, so all loads together give the loss.
      if (hasFewFlows(scene_) && judged_.empty())
        weighSpine({tier_, kWholeTier, kAllRails, sumOf(table.at(kEverything)).level(), 0}, scene_, faults_);
      return false;
    }
    std::optional<Shortfall> worst = worstLoadOf(table, tier_, scene_);
    if (worst) worst = judgedByReruns(*worst, table, scene_);
    if (!worst || judged_.count(bundleOf(*worst)) > 0) return false;
    // Weak uplinks would not have carried so much more at another time.
    worst->isCongestion = worst->level < slow_ * slow_ * bestOf(table.at(bundleOf(*worst))).level();
    accept(*worst);
    return worst->score >= kSure;
  }

  void accept(const Shortfall& found) {
    judged_.insert(bundleOf(found));
    acceptShortfall(found, scene_, faults_);
  }

  // Tenants take from some switches in every round, but not always from the same.
  bool eachDidWellOnce(const Table& table) const {
    Load bests;
    for (const auto& [bundle, loads] : table) {
      if (bundle.set != kWholeTier && bundle.rail == kAllRails) bests += bestOf(loads);
    }
    return bests.level() >= allowed_ && routes_ == Routes::ArePooled;
  }

  const int tier_;
  const Scene& scene_;
  UplinkFaults& faults_;
  const double slow_ = scene_.observations.slow;
  const double allowed_ = scene_.allowedShare(tier_ + 1);
  const double declared_ = scene_.declaredShare(tier_ + 1);
  std::set<Bundle> judged_;
  Routes routes_ = Routes::Unknown;  // of the flows that no laggard explains so far
};

}  // namespace

void weighKnownUplinks(int tier, const Scene& scene, UplinkFaults& faults) { TierScale(tier, scene, faults).weigh(); }

}  // namespace busbar::cluster::blame
