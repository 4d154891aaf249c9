// A flow that has its uplinks to itself meets no collision. If it is slower than its hosts, its route is.
#pragma once

#include <map>

#include "cluster/judge/fabric.h"
#include "cluster/model/assessment.h"

namespace busbar::cluster::blame {

// A flow first runs beside its pair's other rails, and then alone for as long as it lags. Chance slows one run in 100,
// and a large cluster has thousands of flows.
constexpr int kRunsOfSlowFlow = 4;

// The exchanges on one rail of one pair.
struct LoneFlow {
  NodePair pair;
  int rail = 0;
  double due = 0;  // what both hosts have reached on that rail
  double best = 0;
  int runs = 0;
  std::vector<double> soloSpeeds{};  // of the runs without its pair's other rails; only the judge knows them
  bool isControl = false;            // it passes no uplink, and only shows what a whole NIC can do
  int round = 0;                     // each has its own connections, and so its own routes

  double share() const { return due > 0 ? std::min(1.0, best / due) : 1; }
  // Whether it did far better without its pair's other rails than its hosts ever did with them.
  bool sharesItsNic() const { return runs > 1 && best > 1.5 * due; }
};

// The best exchange of each rail of each host.
class ReachedSpeeds {
 public:
  ReachedSpeeds(const Evidence& evidence, const Fabric& fabric);

  LoneFlow flowOf(NodePair pair, int rail) const;

 private:
  const Fabric& fabric_;
  std::map<std::pair<int, int>, double> byNodeAndRail_;
};

// The places of those that lag, the slowest first, once the dues of shared NICs are raised. What slows all rails of a
// pair alike, such as distance or a burst of other traffic, is no one route, unless it slows all pairs.
std::vector<size_t> findLaggards(std::vector<LoneFlow>& flows, const Criteria& criteria);

inline bool lacksCapacity(const Finding& finding) { return finding.oversubscription().has_value(); }
// Also between two groups that no topology names.
inline bool isOfCapacity(const Finding& finding) { return lacksCapacity(finding) || finding.pattern == Pattern::Split; }

// One finding for all of them, if there are any.
void reportSlowRoutes(const Evidence& evidence, const Fabric& fabric, Assessment& assessment);

}  // namespace busbar::cluster::blame
