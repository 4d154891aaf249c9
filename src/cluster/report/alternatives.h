// The words for a finding that the evidence leaves open between several parts.
#pragma once

#include "cluster/model/evidence.h"
#include "cluster/model/finding.h"

namespace busbar::cluster {

// What follows the finding's subject, such as " or its leaf, tor3". "" if it has no alternatives.
std::string alternativesOf(const Finding& finding, const Evidence& evidence);

// The test that would tell them apart.
std::string decidingTestOf(const Finding& finding, const Evidence& evidence);

}  // namespace busbar::cluster
