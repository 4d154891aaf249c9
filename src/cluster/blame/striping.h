// Whether uplinks carry more once their flows are striped. They do where a hash puts each connection on one of them.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

// Whether the tier has had no striped load yet, and its plain ones were slow in a way that collisions might explain.
bool isWorthStriping(int tier, bool fallsShort, const Scene& scene);

enum class Striping {
  Helps,
  TellsNothing,  // the uplinks are pooled, or the routes are fixed
  MayHelp,       // a plain load must run twice on its connections to tell
};
Striping stripingOf(int tier, const Scene& scene);

}  // namespace busbar::cluster::blame
