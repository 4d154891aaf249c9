// A few connections may collide so badly that healthy uplinks look like half as many. Dozens for each flow even out,
// and then each bundle of uplinks carries a known share of its capacity.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

// Of the switches, their rails and the whole tier. Nothing if none is worth another load.
std::optional<Shortfall> weakestUnderStripes(int tier, const Scene& scene);

}  // namespace busbar::cluster::blame
