#include "cluster/blame/bad_luck.h"

#include <algorithm>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// By round: the share by which a bundle carried less than its peers.
using Lags = std::vector<double>;

// One rail of a switch has the same load as its other rails. A whole switch has only the other switches.
Bundle familyOf(const Bundle& bundle) { return {bundle.rail == kAllRails ? kWholeTier : bundle.set, kAllRails}; }

std::map<Bundle, Lags> lagsOf(const Table& table, bool areOfRails) {
  std::map<std::pair<Bundle, Moment>, std::vector<std::pair<Bundle, Load>>> families;
  for (const auto& [bundle, loads] : table) {
    if (bundle.set == kWholeTier || (bundle.rail != kAllRails) != areOfRails) continue;
    for (const auto& [moment, load] : loads) {
      if (load.asked > 0 && moment.second == 0) families[{familyOf(bundle), moment}].emplace_back(bundle, load);
    }
  }
  std::map<Bundle, Lags> lags;
  for (const auto& [key, members] : families) {
    Load all;
    std::vector<double> carried;
    for (const auto& [bundle, load] : members) {
      all += load;
      carried.push_back(load.carried);
    }
    // Two switches carry the same flows, and a round in which all were fast filled no uplink.
    if (members.size() < 3 || all.level() > 1 - 2 * kRepeatability) continue;
    std::sort(carried.begin(), carried.end(), std::greater<>());
    const double counted = areOfRails ? 1 : 2;  // a flow passes two switches
    for (const auto& [bundle, load] : members) {
      const Load rest{all.asked / counted - load.asked, all.carried / counted - load.carried};
      // Peers vouch for no more than they carried themselves.
      const double due = std::min(rest.level(), carried[load.carried == carried[0] ? 1 : 0] / load.asked);
      if (rest.asked > 0.5 && due > 0) lags[bundle].push_back(1 - load.level() / due);
    }
  }
  return lags;
}

// Of one round's lag, about its bundle's mean.
double varianceOfRound(const std::map<Bundle, Lags>& lags) {
  double squares = 0;
  double freedom = 0;
  for (const auto& [bundle, own] : lags) {
    squares += varianceOf(own) * static_cast<double>(own.size() - 1);
    freedom += static_cast<double>(own.size() - 1);
  }
  return freedom > 0 ? squares / freedom : INFINITY;
}

// Of the others' mean lags. It holds the luck that lasts, as under static routes.
double varianceOfPeers(const std::map<Bundle, Lags>& lags, const Bundle& leftOut) {
  std::vector<double> means;
  for (const auto& [bundle, own] : lags) {
    if (bundle.set != leftOut.set || bundle.rail != leftOut.rail) means.push_back(mean(own));
  }
  return varianceOf(means);
}

}  // namespace

// The rails of others that are as loaded show how far luck goes, and it evens out over a switch's rails.
bool mayBeBadLuck(const Bundle& bundle, const Table& table, int tier, const Scene& scene) {
  constexpr double kMostDeviations = 4;
  constexpr size_t kFewestPeers = 4;
  constexpr double kDeviationOfFlow = 0.25;
  if (bundle.rail == kAllRails && !hasLuckyFlows(tier, bundle.set, scene)) return false;
  const double slow = scene.observations.slow;
  const double rails = bundle.rail == kAllRails ? scene.observations.rails : 1;
  const double flows = bestOf(table.at(bundle)).asked;
  const Table others = tableOfPeers(bundle, table, tier, scene);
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
    if (bundle.rail == kAllRails && slow * bestOf(table.at(bundle)).level() <= kHashedShare * usual) return false;
    return level > std::sqrt(slow) * usual - kMostDeviations * kDeviationOfFlow / std::sqrt(flows) &&
           routingOf(tier, bundle.set, scene).routes != Routes::ArePooled;
  }
  return level > std::sqrt(slow) * mean(levels) - kMostDeviations * std::sqrt(varianceOf(levels) / rails);
}

std::optional<Shortfall> leastLikeBadLuck(const Table& table, int tier, const Scene& scene) {
  constexpr double kWeightOfLastingLuck = 1.5;  // it comes in a few large steps, which a normal curve underrates
  std::optional<Shortfall> worst;
  for (const bool areOfRails : {false, true}) {
    const std::map<Bundle, Lags> lags = lagsOf(table, areOfRails);
    const auto lagsLess = [](const auto& a, const auto& b) {
      return mean(a.second) * std::sqrt(a.second.size()) < mean(b.second) * std::sqrt(b.second.size());
    };
    const auto found = std::max_element(lags.begin(), lags.end(), lagsLess);
    if (found == lags.end()) continue;
    const Bundle& bundle = found->first;
    const double lag = mean(found->second);
    if (lag < kLeastLag / 2 || lag >= 1) continue;
    // Its partners lag with it, so luck is what is left once it is mended.
    const std::map<Bundle, Lags> byLuck = lagsOf(tableOf(tier, scene, {bundle, 1 / (1 - lag)}), areOfRails);
    const double passing = varianceOfRound(byLuck) / static_cast<double>(found->second.size());
    const double lasting = std::max(0.0, varianceOfPeers(byLuck, bundle) - passing);
    const double variance = std::max(passing + kWeightOfLastingLuck * lasting, std::pow(kRepeatability, 2));
    const double score = evidenceOfLag(lag, 1, variance) - costOf(bundle);
    if (!worst || score > worst->score)
      worst = Shortfall{tier, bundle.set, bundle.rail, sumOf(table.at(bundle)).level(), score};
  }
  return worst;
}

}  // namespace busbar::cluster::blame
