// One fault gives one finding, though it may take several theories.
#pragma once

#include "cluster/judge/fabric.h"
#include "cluster/model/finding.h"

namespace busbar::cluster::blame {

// Those of one fault are merged, in the place of the first. Hosts that make up a leaf become that leaf.
std::vector<Finding> oneForEachFault(const std::vector<Finding>& ofTheories, const Fabric& fabric);

}  // namespace busbar::cluster::blame
