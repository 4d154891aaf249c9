// The rounds after the survey. Each open theory gets a pair that passes its part and not its rival's, and the reverse.
#pragma once

#include "cluster/blame/analysis.h"
#include "cluster/stages/pairing/survey.h"

namespace busbar::cluster {

// None once nothing is open.
std::optional<Round> planRetest(const blame::Analysis& speeds, const blame::Analysis& latencies,
                                const Evidence& evidence, int roundsLeft);

}  // namespace busbar::cluster
