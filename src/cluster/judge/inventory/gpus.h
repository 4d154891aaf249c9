// The GPUs of each node: whether they are there, their damage, and their NVLinks.
#pragma once

#include "cluster/judge/inventory/node_issue.h"

namespace busbar::cluster {

void judgeGpus(const Evidence& evidence, IssueList& issues, Assessment& assessment);

}  // namespace busbar::cluster
