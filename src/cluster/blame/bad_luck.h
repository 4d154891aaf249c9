// Where routes collide, a switch's best round says little, and some switch is always the unluckiest. But luck evens out
// over the rounds, and weak uplinks do not.
#pragma once

#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {

// Whether colliding routes could make it lag as far as it does.
bool mayBeBadLuck(const Bundle& bundle, const Table& table, int tier, const Scene& scene);

// The switch, or the rail of one, whose lag behind its peers is least like luck. Nothing if none lags much.
std::optional<Shortfall> leastLikeBadLuck(const Table& table, int tier, const Scene& scene);

}  // namespace busbar::cluster::blame
