#include "cluster/blame/worst_load.h"

#include <algorithm>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// The loads of one tier, held to what the declared ratio allows.
class Allowance {
 public:
  Allowance(const Table& table, int tier, const Scene& scene)
      : table_(table), observations_(scene.observations), allowed_(scene.allowedShare(tier + 1)) {}

  double lossOf(const Load& load) const { return std::pow(allowed_ - load.level(), 2) * load.asked; }

  // Chance halves one flow, and leaves the others alone.
  bool mayBeChance(const Load& load) const {
    constexpr double kLostByChance = 0.5;
    return load.carried + kLostByChance >= allowed_ * load.asked &&
           load.carried - load.slowest >= least_ * (load.asked - 1);
  }

  // Under the load of that round, or 0 if it once carried enough.
  int timesShort(const Bundle& bundle, int round) const {
    int times = 0;
    for (const auto& [moment, load] : table_.at(bundle)) {
      if (observations_.firstLike(moment.first) != round) continue;
      // Full uplinks that several rails share divide themselves unevenly among those.
      const bool mayBeUneven = bundle.rail != kAllRails && allowed_ < observations_.slow;
      if (load.level() >= least_ || (mayBeUneven && !standsOutFromOtherRails(bundle, moment))) return 0;
      ++times;
    }
    return times;
  }

 private:
  bool standsOutFromOtherRails(const Bundle& bundle, const Moment& moment) const {
    constexpr size_t kFewestOthers = 5;
    std::vector<double> others;
    for (int rail = 0; rail < observations_.rails; ++rail) {
      const auto other = table_.find({bundle.set, rail});
      if (rail != bundle.rail && other != table_.end() && other->second.count(moment) > 0)
        others.push_back(other->second.at(moment).level());
    }
    if (others.size() < kFewestOthers) return false;
    const double level = table_.at(bundle).at(moment).level();
    const double lowest = quantile(others, 0);
    const double spread = quantile(others, 1) - lowest;
    return level < std::min(observations_.slow * lowest, lowest - spread);
  }

  const Table& table_;
  const Observations& observations_;
  const double allowed_;
  const double least_ = (1 - kRepeatability) * allowed_;
};

// By round and rail. A wrong topology may hide that such a pair passed the uplinks, and slowed a flow there.
std::set<std::pair<int, int>> slowExchangesBelow(int tier, const Observations& observations) {
  std::set<std::pair<int, int>> found;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.distance == Fabric::kUnknown || meeting.distance > tier) continue;
    for (int rail = kAllRails; rail < meeting.railCount(); ++rail) {
      if (loadOf(meeting, rail).level() < observations.slow) found.emplace(meeting.round, rail);
    }
  }
  return found;
}

}  // namespace

std::optional<Shortfall> worstLoadOf(const Table& table, int tier, const Scene& scene) {
  const Observations& observations = scene.observations;
  if (observations.origin != Observations::Origin::Speeds) return std::nullopt;
  const Allowance allowance(table, tier, scene);
  const std::set<std::pair<int, int>> slowBelow = slowExchangesBelow(tier, observations);
  std::optional<Shortfall> worst;
  double most = 0;
  for (const auto& [bundle, loads] : table) {
    if (bundle.set == kWholeTier) continue;
    for (const auto& [moment, load] : loads) {
      const int round = moment.first;
      if (observations.firstLike(round) != round || observations.repeatedRounds.count(round) > 0) continue;
      if (allowance.mayBeChance(load) && slowBelow.count({round, bundle.rail}) == 0) continue;
      if (allowance.lossOf(load) <= most || allowance.timesShort(bundle, round) == 0) continue;
      most = allowance.lossOf(load);
      worst = Shortfall{tier, bundle.set, bundle.rail, load.level(), 0, round};
    }
  }
  return worst;
}

std::optional<Shortfall> judgedByReruns(Shortfall worst, const Table& table, const Scene& scene) {
  // The few flows of one rail may collide twice.
  const int timesToTell = worst.rail == kAllRails && scene.observations.rails > 1 ? 2 : 3;
  const Allowance allowance(table, worst.tier, scene);
  if (allowance.timesShort(bundleOf(worst), worst.roundToRepeat) < timesToTell) return worst;
  const Routing routing = routingOf(worst.tier, worst.set, scene, worst.roundToRepeat);
  if (routing.routes == Routes::Collide) return std::nullopt;
  if (routing.routes == Routes::ArePooled) worst.score = kSure;
  if (routing.roundToRepeat > 0 || scene.observations.rails == 1) worst.roundToRepeat = routing.roundToRepeat;
  return worst;
}

}  // namespace busbar::cluster::blame
