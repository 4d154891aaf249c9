// A part is judged against the others, so what is bad here and there, or everywhere, may fit no theory. It must not
// pass.
#pragma once

#include "cluster/blame/analysis.h"

namespace busbar::cluster::blame {

// The nodes of pairs that were far too slow for chance, and never did better. In logs, also those of a run so fast that
// it makes all others look slow.
std::set<int> nodesOfUnclearedRuns(const Analysis& analysis);

// Whether a tenth of a soak's meetings dipped. If its own load may cause dips, only the deep ones count.
bool dipsAreCommon(const SoakLog& log, bool loadTells);

}  // namespace busbar::cluster::blame
