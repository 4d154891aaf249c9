// A node's inventory in the record.
#pragma once

#include "cluster/model/inventory.h"
#include "util/json.h"

namespace busbar::cluster {

// Adds `line_rate`, `inventory` and `hardware` to the object of a node.
void addInventory(Json& node, const Inventory& inventory);

// From the object of a node, also one that 0.1.0 wrote. Throws a JsonError, naming the key, if it is damaged.
Inventory readInventory(const Json& node);

}  // namespace busbar::cluster
