// Sums up like probes as one step of the ladder.
#pragma once

#include "cluster/judge/statistics.h"
#include "cluster/model/assessment.h"

namespace busbar::cluster {

// All of it but its size and what it is held to. There must be figures.
inline Rung rungOf(Level level, const Measurement& example, const std::vector<double>& figures,
                   Metric metric = Metric::Busbw) {
  Rung rung{level, example.test, example.setting, metric, example.transport};
  rung.probes = static_cast<int64_t>(figures.size());
  rung.median = median(figures);
  rung.worst = quantile(figures, infoOf(metric).higherIsBetter ? 0 : 1);
  return rung;
}

}  // namespace busbar::cluster
