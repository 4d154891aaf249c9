// The uplinks whose best round lags behind the rest.
#pragma once

#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {

// The one that accounts for most of the loss, with its score.
std::optional<Shortfall> worstLaggardOf(const Table& table, int tier, const Scene& scene);

}  // namespace busbar::cluster::blame
