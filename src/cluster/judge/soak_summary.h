// Folds a round of the soak into the evidence's SoakLog.
#pragma once

#include <algorithm>

#include "cluster/judge/fabric.h"

namespace busbar::cluster {

// `besideCompute` says that the GPUs computed meanwhile.
void foldIntoSoak(const std::vector<Measurement>& ofRound, double secondsUnderLoad, bool besideCompute,
                  const Fabric& fabric, Evidence& evidence);

// The last interval, or a new one. They have a fixed length, so that the soak's duration cannot make too many.
template <typename Interval>
Interval& intervalAt(double seconds, double duration, std::vector<Interval>& intervals) {
  const double length = std::max(1.0, 2 * duration / kMostSoakIntervals);
  const bool isOver = intervals.empty() || seconds >= intervals.back().startSeconds + length;
  if (isOver && intervals.size() < kMostSoakIntervals) {
    if (!intervals.empty()) intervals.back().endSeconds = seconds;
    intervals.push_back({seconds, seconds});
  }
  return intervals.back();
}

}  // namespace busbar::cluster
