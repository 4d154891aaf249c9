// Weighted max-min fairness: how fast flows go that share links.
#pragma once

#include <array>
#include <vector>

namespace busbar::cluster::test {

struct SharedFlow {
  double rate;  // first what it asks for, then what it gets
  double weight = 1;
  int hops = 0;
  std::array<int, 4> links{};  // the first `hops` of them
};

void shareLinks(std::vector<SharedFlow>& flows, const std::vector<double>& capacities);

}  // namespace busbar::cluster::test
