// Under a leaf with few cables, the hash puts several rails of one host on one of them, with no other load at all.
#pragma once

#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

// The lone flow of such a host runs beside its other rails, and twice more alone unless it is fast.
constexpr int kRunsOfOwedFlow = 3;

// A host's rails look hashed if they keep their speeds on one connection, and get others on the next. They are known to
// collide once each has also been fast as a lone flow. It needs the shares and the striped runs.
OwnCollisions findOwnCollisions(const Observations& observations, const Evidence& evidence);

}  // namespace busbar::cluster::blame
