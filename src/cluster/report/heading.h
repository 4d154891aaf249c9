// The lines that come before the summary of a cluster check.
#pragma once

#include "cluster/record/stored_check.h"
#include "model/run_info.h"

namespace busbar::cluster {

std::string headingOf(const RunInfo& run);
std::string headingOf(const StoredCheck& stored);  // for --judge
std::string progressLine(double seconds, const std::string& activity);

}  // namespace busbar::cluster
