// What a collective should reach, given the nodes and rails that it runs over.
#pragma once

#include "cluster/judge/standard.h"
#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

// For a probe of the whole cluster. A link counts with what healthy hardware reaches, so that a slow link cannot excuse
// a slow collective. Only one that has no such standard counts with its own figure, from the ladder.
std::optional<Limit> predictionOfProbe(const Measurement& run, const Evidence& evidence, const Assessment& assessment);

// For a run in a log, whose links are known only from the name of its GPUs and from --node-gbps.
std::optional<Limit> predictionOfLog(const Measurement& run, const Evidence& evidence);

}  // namespace busbar::cluster
