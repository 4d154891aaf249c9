// How many operations make the probes of a round last equally long.
#pragma once

#include <vector>

namespace busbar::cluster {

// Flows that share an uplink add up only if they run at the same time, so every probe gets the same time and not the
// same count. That time is `typicalIterations` of the median probe, from 0.1 to 0.5 s. With 10 and
// operations of 5, 5 and 20 ms, the time is 100 ms and the counts are 20, 20 and 5.
std::vector<int> iterationsForEqualTime(const std::vector<double>& secondsPerOperation, int typicalIterations);

// How much of a repeat counts as time under load. A clock also runs while the job is suspended or the link stands
// still, so a repeat counts for at most a few times the probe's fastest.
double secondsUnderLoad(double secondsOfRepeat, double secondsOfFastest);

// How often a probe of a held round repeats before the first process hears of it again.
int repeatsUntilNextReport(double secondsPerRepeat, double secondsLeft);

}  // namespace busbar::cluster
