// The `issue` of a finding in the record.
#pragma once

#include "cluster/model/inventory.h"
#include "util/json.h"

namespace busbar::cluster {

Json issueJson(const InventoryIssue& issue);

}  // namespace busbar::cluster
