// What the uplinks of each switch of one tier carried, on each rail and at each moment.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

using Moment = std::pair<int, int>;  // a round and its slice
using Loads = std::map<Moment, Load>;

// The best round bounds the capacity.
inline Load bestOf(const Loads& loads) {
  Load best;
  for (const auto& [round, load] : loads)
    best = {std::max(best.asked, load.asked), std::max(best.carried, load.carried)};
  return best;
}

inline Load sumOf(const Loads& loads) {
  Load sum;
  for (const auto& [round, load] : loads) sum += load;
  return sum;
}

// The uplinks of one switch or of the whole tier, on one rail or all.
struct Bundle {
  int set;
  int rail;

  bool operator<(const Bundle& other) const { return std::tie(set, rail) < std::tie(other.set, other.rail); }
  // One rail's peers are the other rails, and a switch's are the other switches.
  bool isPeerOf(const Bundle& other) const {
    if ((set == kWholeTier) != (other.set == kWholeTier)) return false;
    if (rail == kAllRails) return other.rail == kAllRails && other.set != set;
    return other.rail != kAllRails && other.rail != rail;
  }
};
using Table = std::map<Bundle, Loads>;
constexpr Bundle kEverything{kWholeTier, kAllRails};

inline Bundle bundleOf(const Shortfall& shortfall) { return {shortfall.set, shortfall.rail}; }
// The odds against a fault there, before any witness.
inline double costOf(const Bundle& bundle) { return kCostOfPart + (bundle.rail == kAllRails ? 0 : kCostOfDetail); }

// Notes whether what it carried changes with time, as it would beside other tenants.
void noteChanges(const Loads& loads, double slow, Shortfall& shortfall);

// What a peer's load shows that a switch should carry, in pairs at full speed. If that meets the declared ratio, a
// larger peer may only have more cables: as many more as the ratio gives it, exactly or in whole cables.
inline double vouchedBy(const Load& ofPeer, const Load& own, int tier, const Scene& scene) {
  if (own.level() < scene.allowedShare(tier + 1)) return ofPeer.carried;
  const double declared = scene.declaredShare(tier + 1);
  const double dueToPeer = declared * std::round(ofPeer.asked);
  const double due = declared * std::round(own.asked);
  return ofPeer.carried - std::max({0.0, dueToPeer - due, std::ceil(dueToPeer) - std::ceil(due)});
}

// Where routes collide, uplinks that have lost a quarter lag by this share of their due, as partners have bad luck too.
constexpr double kLeastLag = 0.18;
// The log odds that a fault gave this lag, and not luck of that variance.
inline double evidenceOfLag(double lag, double due, double variance) {
  const double ofFault = std::max(kLeastLag * due, lag);
  return (lag - ofFault / 2) * ofFault / variance;
}

// Whether it is an exchange, or a log, that passes the uplinks of that tier and none higher.
inline bool isOfTable(const Meeting& flow, int tier) {
  return flow.distance == tier + 1 && !flow.rails.empty() && (flow.hasExchanges() || flow.round == 0);
}

// The flows through one bundle, as if they had been so much faster. With 0 they are left out.
struct WhatIf {
  Bundle bundle;
  double factor;
};
Table tableOf(int tier, const Scene& scene, WhatIf change = {kEverything, 1});
// A weak switch holds its partners back, so its flows are left out.
inline Table tableOfPeers(const Bundle& bundle, const Table& table, int tier, const Scene& scene) {
  return bundle.rail == kAllRails ? tableOf(tier, scene, {bundle, 0}) : table;
}

}  // namespace busbar::cluster::blame
