#include "cluster/judge/threshold.h"

#include <algorithm>

namespace busbar::cluster {

void Threshold::holdTo(const Standard& standard, std::vector<double> bests) {
  floor_ = standard.failureOf(0);
  if (bests.size() < 2) return;
  // The lower quartile, but never the slowest, which may be the one in question.
  std::sort(bests.begin(), bests.end());
  slowerPeers_ = bests[std::max<size_t>(1, bests.size() / 4)];
}

bool Threshold::standsApart(double busbw) const {
  constexpr double kShareOfRepeat = 0.975;  // the peers must meet the floor with this much to spare
  return busbw < kApartShare * slowerPeers_ && !missesFloor(kShareOfRepeat * slowerPeers_);
}

Comparison Threshold::compare(double busbw) const {
  if (lagsPeers(busbw) || !floor_) return {Metric::Busbw, busbw, peers_, Reference::Peers};
  Comparison comparison = *floor_;
  comparison.measured = busbw;
  return comparison;
}

}  // namespace busbar::cluster
