// Turns an analysis into findings, warnings and doubts.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/model/assessment.h"

namespace busbar::cluster::blame {

void report(const Analysis& analysis, const Evidence& evidence, Assessment& assessment);

// The spine, if there are only two switches, whose uplinks cannot be told from each other.
Component uplinksOf(const NodeSet& set, int tier, const Fabric& fabric);

// Makes that host the first alternative, unless it is one already.
void offerHost(int node, Finding& finding);

// All of a finding that follows from the theory alone.
Finding findingOf(const Theory& theory, const Analysis& analysis, const Evidence& evidence);
Finding findingOf(const Shortfall& shortfall, const Analysis& analysis, const Evidence& evidence);
Finding warningOfCollisions(double level, const Analysis& analysis, const Evidence& evidence);

}  // namespace busbar::cluster::blame
