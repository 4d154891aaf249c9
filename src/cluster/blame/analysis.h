// One set of observations, explained. The judge reports it, and the planner retests what it leaves open.
#pragma once

#include "cluster/blame/uplinks.h"

namespace busbar::cluster::blame {

class Analysis {
 public:
  Analysis(Observations observed, const Evidence& evidence, const Fabric& fabric);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  // Hosts with an end that was never fast, and that no theory accounts for.
  std::vector<int> unjudged(Route route) const;
  bool hasDeadSpine() const;

  Observations observations;
  const Background background;
  const Scene scene;
  const std::deque<Part> parts;
  std::vector<Theory> accepted;  // the gravest symptom first, and then the best
  UplinkFaults uplinks;
};

// Notes which of the accepted hosts may be behind one switch.
void findTwins(Analysis& analysis);

}  // namespace busbar::cluster::blame
