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

double Threshold::slowUnder() const {
  constexpr double kShareOfRepeat = 0.975;  // the peers must meet the floor with this much to spare
  const double byPeers = peers_ * (1 - tolerance_);
  if (!floor_ || missesFloor(kShareOfRepeat * slowerPeers_)) return byPeers;
  return std::max(byPeers, std::min(floor_->limit, kApartShare * slowerPeers_));
}

Comparison Threshold::compare(double busbw) const {
  if (lagsPeers(busbw) || !floor_) return {Metric::Busbw, busbw, peers_, Reference::Peers};
  Comparison comparison = *floor_;
  comparison.measured = busbw;
  return comparison;
}

}  // namespace busbar::cluster
