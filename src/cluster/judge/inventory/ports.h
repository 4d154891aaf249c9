// The RDMA ports of each node, against their design, the node's peers and its baseline.
#pragma once

#include "cluster/judge/inventory/node_issue.h"

namespace busbar::cluster {

// What a node's compute ports amount to, whether or not the job can use them.
struct PortTotals {
  double cables = 0;    // that are active, less any that the GPUs cannot share evenly
  double gigabits = 0;  // of the fastest

  double rate() const { return cables * gigabits; }
};

PortTotals portTotalsOf(const Inventory& inventory);

void judgePorts(const Evidence& evidence, IssueList& issues);

}  // namespace busbar::cluster
