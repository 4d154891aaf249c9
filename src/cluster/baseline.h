// Reads the --record of an earlier cluster_check as a baseline.
#pragma once

#include "cluster/evidence.h"

namespace busbar {

// Throws a usage error unless `text` is the record of a finished run with this backend and probe size.
Baseline parseBaseline(const std::string& text, const std::string& backend, uint64_t probeBytes);
Baseline readBaseline(const std::string& path, const std::string& backend, uint64_t probeBytes);

}  // namespace busbar
