// Findings and gaps, in words. Nothing reads these back.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

// Such as "host n5", or "uplinks of tor3 (n4, n5)".
std::string subjectOf(const Component& component, const Evidence& evidence);
// Such as "host n5, rail 2, receiving: 24.0 GB/s, against 48.0 for its peers". Also for warnings.
std::string summaryOf(const Finding& finding, const Evidence& evidence);
std::string nextStepOf(const Finding& finding, const Evidence& evidence);

// A line under "Not tested".
struct Untested {
  std::string text;
  std::vector<int> nodes;
};
std::string describe(const Gap& gap, const Evidence& evidence);
// The checks that were not judged, and then the gaps.
std::vector<Untested> untestedOf(const Assessment& assessment, const Evidence& evidence);

}  // namespace busbar::cluster
