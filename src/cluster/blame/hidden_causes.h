// Causes that no part stands for, and that can make a healthy host look bad.
#pragma once

#include "cluster/blame/analysis.h"

namespace busbar::cluster::blame {

// Narrows the margin of each accepted host by them.
void weighHiddenCauses(Analysis& analysis);

// For a host whose leaf is not known.
bool mayBeUnknownFabric(const Theory& host, const Analysis& analysis);
// For one whose leaf is.
bool mayBeMisplaced(const Theory& host, const Analysis& analysis);
// Under that switch, the host would be fast with the others there. These must still meet it to rule that out: two, as
// one may have been swapped with it. Empty once they have, and nothing if no partner could rule it out.
std::optional<std::vector<int>> partnersOwedUnder(const Part& other, const Theory& host, const Background& background);
// Null unless no flow between leaves has been faster than the host. A pair that has those uplinks to itself tells.
const Part* uplinksAsSlowAs(const Theory& host, const Analysis& analysis);
// Over its being misplaced, so that each of its slow sends met a cable that gives others just that speed.
double marginOverSlowCable(const Theory& host, const Part& uplinks, const Scene& scene);

// A route lasts as long as its connection, so what the hash causes comes and goes only with those.
bool changedOnOneConnection(const Theory& theory, const Observations& observations);
// The same, while no other flow of the check could have taken a part of its route.
bool changedOnIdleUplinks(const Theory& theory, const Observations& observations);
// A slow NIC keeps its speed. Behind weak uplinks a host at times gets far less, also where nothing else should be in
// its way: inside its leaf or, if that is not known, without load.
bool sinksUnderItsLevel(const Theory& host, const Analysis& analysis);
// A host that does well with some partners and badly with others, but never both with the same, has bad paths.
bool followsPartners(const Theory& host, const Scene& scene);

}  // namespace busbar::cluster::blame
