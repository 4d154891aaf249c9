#include "cluster/blame/bottlenecks.h"

#include <algorithm>

#include "cluster/judge/lists.h"

namespace busbar::cluster::blame {

Bottlenecks::Bottlenecks(int tier, const Scene& scene)
    : tier_(tier), scene_(scene), table_(tableOf(tier, scene)), routes_(routingOf(tier, kWholeTier, scene).routes) {
  for (const auto& [bundle, loads] : table_) {
    if (bundle.set != kWholeTier && bundle.rail == kAllRails) bests_[bundle.set] = bestOf(loads);
  }
  findFullSwitches();
}

void Bottlenecks::acceptOutdone(UplinkFaults& faults) const {
  for (const int set : full_) {
    if (!showsItsCapacity(set) || !isOutdone(set)) continue;
    Shortfall found{tier_, set, kAllRails, bests_.at(set).level(), kSure};
    noteChanges(table_.at(bundleOf(found)), scene_.observations.slow, found);
    acceptShortfall(found, scene_, faults);
  }
}

void Bottlenecks::askToFanOut(UplinkFaults& faults) const {
  std::vector<int> mayBeHeldBack;
  bool mayShowLag = false;
  for (const auto& [set, best] : bests_) {
    if (full_.count(set) > 0) continue;
    const bool isAhead = best.level() < scene_.observations.slow && leadsSomeTooLittle(set);
    if (isShort(set) || isAhead) mayBeHeldBack.push_back(set);
    mayShowLag |= isAhead;
  }
  const auto mayBeWrong = [&](const Shortfall& one) {
    return one.tier == tier_ && one.rail == kAllRails && isNoCollision(one.level) &&
           (one.set == kWholeTier || isAmong(one.set, mayBeHeldBack));
  };
  const bool wouldTell = mayShowLag || std::any_of(faults.shortfalls.begin(), faults.shortfalls.end(), mayBeWrong);
  if (faults.fanOut || mayBeHeldBack.empty() || !wouldTell) return;
  // One that is healthy tells most.
  std::stable_sort(mayBeHeldBack.begin(), mayBeHeldBack.end(),
                   [&](int a, int b) { return bests_.at(a).level() > bests_.at(b).level(); });
  faults.fanOut = {tier_, mayBeHeldBack};
}

// Those that carried their most in two rounds, while the flows were slow whose other ends had room.
void Bottlenecks::findFullSwitches() {
  const double slow = scene_.observations.slow;
  const Partition& switches = scene_.fabric.tiers()[tier_];
  std::map<std::pair<int, int>, Load> flowsWithRoom;  // by switch and round
  for (const Meeting& flow : scene_.observations.meetings) {
    if (!isOfTable(flow, tier_) || !flow.hasRailOfProvenHosts) continue;
    const auto fillAt = [&](int node) {
      const int set = switches.indexOf(node);
      return table_.at({set, kAllRails}).at({flow.round, flow.slice}).carried / bests_.at(set).carried;
    };
    for (const int node : flow.nodes) {
      if (fillAt(node) > std::sqrt(slow) && fillAt(flow.partnerOf(node)) < slow)
        flowsWithRoom[{switches.indexOf(node), flow.round}] += loadOf(flow, kAllRails);
    }
  }
  std::map<int, int> rounds;
  for (const auto& [key, flows] : flowsWithRoom) {
    // Distance alone takes healthy flows to the edge of the tolerance.
    if (flows.level() < (1 - kRepeatability) * slow && ++rounds[key.first] == 2) full_.insert(key.first);
  }
}

bool Bottlenecks::isShort(int set) const { return bests_.at(set).level() < scene_.allowedShare(tier_ + 1); }

// In pairs at full speed, less the tolerance. In sum and in share, as a switch of another size may have other cables.
double Bottlenecks::leadOf(int peer, int set) const {
  const double rails = scene_.observations.rails;
  const Load own = bests_.at(set).inPairs(rails);
  const Load theirs = bests_.at(peer).inPairs(rails);
  // Its cables are for all its hosts, also if those are slow.
  const Load ofAllHosts{static_cast<double>(scene_.fabric.tiers()[tier_].sets()[peer].nodes.size()), theirs.carried};
  const double slow = scene_.observations.slow;
  return std::min(vouchedBy(ofAllHosts, own, tier_, scene_) - own.carried / slow,
                  theirs.carried - own.level() * theirs.asked / slow);
}

// Too little to tell that those are weak. One that meets the ratio gets no reruns to show its routes.
bool Bottlenecks::leadsSomeTooLittle(int set) const {
  return std::any_of(bests_.begin(), bests_.end(), [&](const auto& peer) {
    const int other = peer.first;
    if (leadOf(set, other) <= 0) return false;
    const bool mayBePooled = routes_ != Routes::Collide && !isShort(other) && steadyRoundsOf(other).size() > 1;
    return (mayBePooled || showsItsCapacity(other)) && !isOutdone(other);
  });
}

bool Bottlenecks::isOutdone(int set) const {
  constexpr double kLeastLeadWithinRatio = 0.5;
  int peersAhead = 0;
  for (const auto& [peer, theirs] : bests_) {
    if (isShort(peer) && full_.count(peer) > 0) continue;
    // A misplaced host may flatter one by a pair.
    if (leadOf(peer, set) > 1) return true;
    peersAhead += leadOf(peer, set) > (isShort(set) ? 0 : kLeastLeadWithinRatio) ? 1 : 0;
  }
  return peersAhead >= (bests_.size() > 3 ? 2 : 1);
}

// And not the luck of its routes. Over TCP, a few flows may part pooled uplinks too unevenly to show that they are. But
// stripes would have changed the sum of hashed routes, and other pairs that of fixed ones.
bool Bottlenecks::showsItsCapacity(int set) const {
  constexpr size_t kFewestRounds = 3;
  if (isNoCollision(bests_.at(set).level())) return true;
  const Observations& observations = scene_.observations;
  if (routes_ == Routes::Collide || observations.striping != Striping::ChangesNothing) return false;
  const std::set<int> rounds = steadyRoundsOf(set);
  const auto hasOtherPairs = [&](int round) {
    return observations.firstLike(round) != observations.firstLike(*rounds.begin());
  };
  return rounds.size() >= kFewestRounds && std::any_of(rounds.begin(), rounds.end(), hasOtherPairs);
}

// Those of its fullest loads, if it carried one sum in all of them.
std::set<int> Bottlenecks::steadyRoundsOf(int set) const {
  const Load& best = bests_.at(set);
  std::set<int> rounds;
  for (const auto& [moment, load] : table_.at({set, kAllRails})) {
    if (load.asked < best.asked) continue;
    if (load.carried < (1 - kMostChangeOfRepeat) * best.carried) return {};
    rounds.insert(moment.first);
  }
  return rounds;
}

bool Bottlenecks::isNoCollision(double level) const {
  const bool arePooled = routes_ == Routes::ArePooled && !scene_.observations.areRoutesHashed();
  return arePooled || level <= kHashedShare * scene_.declaredShare(tier_ + 1);
}

}  // namespace busbar::cluster::blame
