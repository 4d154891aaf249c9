// Runs the stages, round by round, with whatever measures: the job, or a simulation.
#pragma once

#include <functional>

#include "cluster/evidence.h"

namespace busbar {

// The measurements that a probe yields, in the order in which they run, without their results.
std::vector<Measurement> testsOf(const Probe& probe, const std::vector<Node>& nodes);

// Gives the measurements of each of the round's probes.
using Prober = std::function<std::vector<Measurement>(const Round& round, const std::string& activity)>;

// Only if the inventory allows probes.
void investigate(Evidence& evidence, const Prober& prober, const std::function<void()>& afterRound);

// Sound at any moment: it holds only what the evidence so far confirms.
Assessment assess(const Evidence& evidence);

}  // namespace busbar
