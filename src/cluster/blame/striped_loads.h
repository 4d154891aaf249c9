// A few connections may collide so badly that healthy uplinks look like half as many. Dozens for each flow even out,
// and then each bundle of uplinks carries a known share of its capacity.
#pragma once

#include "cluster/blame/switch_loads.h"

namespace busbar::cluster::blame {

class StripedLoads {
 public:
  // Flows that a fault explains are left out. Without a topology, the tier is 0.
  StripedLoads(int tier, const Scene& scene);

  // For the first one.
  bool isWorthAsking() const;
  bool owesSecondLoad() const;
  // If not, the uplinks are pooled or the routes are fixed, and striping tells nothing new.
  bool showHashedRoutes() const { return routes() == Routes::Collide; }
  Routes routes() const;
  // Of the switches, their rails and the whole tier. Nothing if none is worth another load.
  std::optional<Shortfall> weakest() const;

 private:
  struct Flow {
    const Meeting* meeting;
    std::array<int, 2> switches;
    int rail;
    int round;
    double plain;  // its share before it was striped
    double share;
    double stripes;
    double crowd;  // the pairs through the busier of its two switches
    double slack = INFINITY;  // their hosts over their pairs, in the tighter one
  };
  // A mean share, and how far luck takes it.
  struct Estimate {
    double share;
    double variance;
  };
  struct Verdict {
    Shortfall shortfall;
    double loss;  // by which to choose among bundles that have flows in common
  };
  using Flows = std::vector<const Flow*>;

  double bestPlainLevel() const;
  Estimate estimateOf(const Flows& flows) const;
  double leastHealthyOf(const Flows& flows) const;
  std::optional<Estimate> ofOtherSwitches(int set, const Flows& own) const;
  std::optional<Estimate> ofOtherRails(const Flows& own, Estimate& seen) const;
  Flows fullestLoadsOf(const Bundle& bundle) const;
  Verdict verdictOn(const Bundle& bundle) const;

  const int tier_;
  const Scene& scene_;
  const double declared_;
  size_t listed_ = 0;  // flows, with those that are left out
  bool faultsAreOfHosts_ = true;
  std::map<std::pair<int, int>, std::set<size_t>> pairsByRoundAndSwitch_;
  std::map<int, double> carriedBySwitch_;  // in pairs at full speed
  std::vector<Flow> flows_;
  std::map<Bundle, Flows> byBundle_;
};

}  // namespace busbar::cluster::blame
