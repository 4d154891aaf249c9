// What the uplinks of each switch of one tier carried, on each rail and at each moment.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

using Moment = std::pair<int, int>;  // a round and its slice
using Loads = std::map<Moment, Load>;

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

// The flows through one bundle, as if they had been so much faster. With 0 they are left out.
struct WhatIf {
  Bundle bundle;
  double factor;
};
Table tableOf(int tier, const Scene& scene, WhatIf change = {kEverything, 1});

}  // namespace busbar::cluster::blame
