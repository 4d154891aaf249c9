#include "cluster/model/evidence.h"

namespace busbar::cluster {

std::vector<int> Evidence::probedNodes() const {
  std::vector<int> probed;
  for (int node = 0; node < nodeCount(); ++node) {
    if (nodes[node].takesProbes()) probed.push_back(node);
  }
  return probed;
}

int Evidence::roundsOf(Scope scope) const {
  const auto counter = [](Scope of) { return of == Scope::Duplex ? Scope::Rail : of; };
  for (auto last = measurements.rbegin(); last != measurements.rend(); ++last) {
    // The failures that a soak keeps have no round.
    if (counter(last->scope) == counter(scope) && last->round > 0) return last->round;
  }
  return 0;
}

}  // namespace busbar::cluster
