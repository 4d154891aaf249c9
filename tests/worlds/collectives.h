// How fast a collective over many nodes is, if only the uplinks have faults.
#pragma once

#include "cluster/model/measurement.h"
#include "tests/worlds/clos.h"

namespace busbar::cluster::test {

struct Collectives {
  const Design& design;
  const Clos& clos;
  const Conditions& conditions;
  double railRate;

  // `share` is what its slowest host or switch leaves of the speed.
  double busbwOf(const Measurement& run, double share) const;
  bool usesNetwork(const Measurement& run) const;

 private:
  double insideRate() const;
  double uplinkRate(int tier, int number) const;
  double ringRate(const std::vector<int>& nodes) const;
  double alltoallRate(const std::vector<int>& nodes) const;
};

}  // namespace busbar::cluster::test
