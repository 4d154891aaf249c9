// A round in which one leaf at a time sends with all its hosts, and then receives.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/model/probe.h"

namespace busbar::cluster {

// Of the leaves that the analysis asks for, as many as find partners. Nothing if none does.
std::optional<Round> planLeafLoads(const blame::Analysis& speeds, const Evidence& evidence);

}  // namespace busbar::cluster
