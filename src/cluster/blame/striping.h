// Whether uplinks carry more once their flows are striped. They do where a hash puts each connection on one of them.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

// For the first time, as the plain loads were slow in a way that collisions might explain.
enum class WorthStriping {
  No,
  IfShort,  // of the declared ratio, which explains slow flows too
  Yes,
};
WorthStriping worthStriping(int tier, const Scene& scene);

Striping stripingOf(int tier, const Scene& scene);

}  // namespace busbar::cluster::blame
