// Whether one of several like parts is the odd one out, and so may be blamed.
#pragma once

#include "cluster/judge/standard.h"

namespace busbar::cluster {

// About one probe in a hundred is slow by chance, so it takes three to make a finding.
constexpr int kSlowRunsToBelieve = 3;
// Of the slower of its peers. Noise alone does not take a part's best figure this far down.
constexpr double kApartShare = 0.95;

class Threshold {
 public:
  Threshold() = default;
  Threshold(double peers, double tolerance) : peers_(peers), tolerance_(tolerance) {}

  // `bests` has the best figure of each of the parts.
  void holdTo(const Standard& standard, std::vector<double> bests);

  double peers() const { return peers_; }
  bool missesFloor(double busbw) const { return floor_ && busbw < floor_->limit; }
  bool lagsPeers(double busbw) const { return busbw < peers_ * (1 - tolerance_); }
  // Where all are near the floor, noise would pick those that miss it. So a part must also stand apart.
  double slowUnder() const;
  bool isSlow(double busbw) const { return busbw < slowUnder(); }

  // Against the peers if it lags them, and otherwise against the floor.
  Comparison compare(double busbw) const;

 private:
  double peers_ = 0;
  double slowerPeers_ = 0;
  double tolerance_ = 0;
  std::optional<Comparison> floor_;
};

}  // namespace busbar::cluster
