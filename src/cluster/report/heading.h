// The lines that come before the summary of a cluster check.
#pragma once

#include "cluster/record/stored_check.h"
#include "model/run_info.h"

namespace busbar::cluster {

std::string headingOf(const RunInfo& run);
std::string headingOf(const StoredCheck& stored);  // for --judge
std::string progressLine(double seconds, const std::string& activity);

// Whether a note of the run only says where its NCCL came from, and so is no warning. It goes by the words of
// ncclOrigin(), as a record keeps nothing else of a note.
bool belongsInHeading(const std::string& note);

}  // namespace busbar::cluster
