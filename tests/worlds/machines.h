// What healthy machines say of themselves.
#pragma once

#include "cluster/model/node.h"
#include "tests/worlds/design.h"

namespace busbar::cluster::test {

// A GB200 tray in racks, and otherwise an H100 board; with a port of 400 Gb/s for each GPU. It has no name or ranks.
Node healthyMachine(const Design& design);

}  // namespace busbar::cluster::test
