// Probes so brief that they measure the hosts' cores more than a link.
#pragma once

#include "cluster/model/finding.h"

namespace busbar::cluster {

inline double secondsOf(uint64_t bytes, double busbw) { return static_cast<double>(bytes) / (busbw * 1e9); }

inline bool isTooSmallToMeasure(uint64_t bytes, double busbw) {
  constexpr double kShortestOperationSeconds = 50e-6;
  return secondsOf(bytes, busbw) < kShortestOperationSeconds;
}

// For a finding inside one node. Two ranks that talk over TCP there may be put on one core, and then stay on it.
inline void spareIfTooSmall(uint64_t bytes, Finding& finding) {
  constexpr double kTimeSliceSeconds = 0.01;  // the longest tick of Linux
  if (finding.symptom != Symptom::Slow) return;
  const Comparison& speeds = *finding.comparison;
  const double lag = secondsOf(bytes, speeds.measured) - secondsOf(bytes, speeds.expected);
  const bool mayWaitForCore = finding.transport->medium == Medium::Tcp && lag < kTimeSliceSeconds;
  if (!mayWaitForCore && !isTooSmallToMeasure(bytes, speeds.expected)) return;
  finding.blamed = false;
  finding.pattern = Pattern::TooSmall;
}

}  // namespace busbar::cluster
