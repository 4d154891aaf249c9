// The words of the list of checks. The screen prints them, and the record carries them to the page.
#pragma once

#include "cluster/model/check.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

// Such as "2 nodes × 8 H100, NVLink 450 GB/s, 8 × 400 Gb/s InfiniBand per node".
std::string headlineOf(const Evidence& evidence);

// "not judged".
std::string resultText(const Check& check);
// "median 431 GB/s, worst 427", or "".
std::string measuredText(const Check& check);
// "at least 225", or "".
std::string expectedText(const Check& check);
// All that is said of a check that was not judged, in one line.
std::string unjudgedText(const Check& check);

// The table that opens the summary.
std::string renderChecks(const std::vector<Check>& checks);

}  // namespace busbar::cluster
