// A part is judged against the others, so what is bad here and there, or everywhere, may fit no theory. It must not
// pass.
#pragma once

#include "cluster/blame/analysis.h"

namespace busbar::cluster::blame {

// Those that were far too slow for chance, and whose pair never did better. In logs, also one so fast that it makes all
// others look slow.
std::vector<const Meeting*> unclearedMeetings(const Analysis& analysis);

// Those of a pair that was fast, and slow for a while, on one connection. Neither chance nor a route does that.
std::set<int> hostsThatDippedInHold(const Analysis& analysis);
// Those that were in two or more dips of all rails to one speed, where no other pair had any.
std::set<int> hostsInAllEvenDips(const Analysis& analysis);
// Whether a tenth of a soak's meetings dipped under the least share that its own load may leave.
bool dipsAreCommon(const SoakLog& log, double leastOfLoad);

// Those that may come and go, though too little shows it.
std::set<int> hostsToWatch(const Analysis& analysis);

}  // namespace busbar::cluster::blame
