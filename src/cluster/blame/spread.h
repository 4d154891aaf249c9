// A route lasts as long as its connection. So where routes collide, flows that share their switches differ, yet each
// repeats its own speed. On one full link they are alike, or trade places. It takes a load that ran twice to tell.
#pragma once

#include "cluster/blame/uplinks.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {

// How each flow differs from the rest of its group, in its first repeat and in its second.
class Spread {
 public:
  // On the uplinks of one switch, or of the whole tier; under any load, or only that of one round and its reruns.
  Spread(Tests tests, int tier, int set, const Scene& scene, std::optional<int> load = {});

  const std::vector<double>& levelsOfGroups() const { return levels_; }
  size_t rounds() const { return rounds_.size(); }
  double shareThatDiffers() const { return differ_.value(); }
  bool areAlike() const;
  Routes routes() const;

 private:
  void add(const std::vector<const Run*>& group, double slow);

  const double leastDifference_;
  std::vector<double> levels_;
  std::set<int> rounds_;
  RunningMean differ_;
  std::map<int, int> differingByRail_;
  int farAhead_ = 0;  // flows that were so in both repeats
  // Of the groups whose flows differ in both repeats. The others would add only their noise.
  int tellingFlows_ = 0;
  double firstSquares_ = 0;
  double secondSquares_ = 0;
  double products_ = 0;
};

}  // namespace busbar::cluster::blame
