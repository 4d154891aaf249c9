// What only shows while probes run: throttling, PCIe links, error counters, and NVLinks that were left unused.
#pragma once

#include "cluster/judge/inventory/node_issue.h"

namespace busbar::cluster {

void judgeUnderLoad(const Evidence& evidence, Assessment& assessment);

}  // namespace busbar::cluster
