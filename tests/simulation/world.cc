#include "tests/simulation/world.h"

#include <algorithm>
#include <cmath>

namespace busbar::simulation {

bool Fault::slowsInside(const std::vector<int>& gpus) const {
  return place == Place::Gpu && std::count(gpus.begin(), gpus.end(), index) > 0;
}

bool Fault::slowsRail(int rail, Direction direction) const {
  const Place oneWay = direction == Direction::Send ? Place::Sending : Place::Receiving;
  return place == Place::AllRails || (rail == index && (place == Place::Rail || place == oneWay));
}

World::World(int nodes, uint64_t seed) : nodes_(nodes), random_(seed) {
  const size_t faulty = 1 + below(std::max(nodes / 20, 1));
  while (faults_.size() < faulty) {
    // Half of the faults are the mildest that must be named.
    const Fault fault{static_cast<Fault::Place>(below(5)), below(kRails), below(2) == 0 ? 0.75 : 0.25 + uniform() / 2};
    faults_.emplace(below(nodes), fault);
  }
}

double World::inside(int node, const std::vector<int>& gpus) const {
  const auto fault = faults_.find(node);
  return fault != faults_.end() && fault->second.slowsInside(gpus) ? fault->second.share : 1;
}

double World::rail(int from, int to, int rail) const {
  const auto end = [&](int node, Direction direction) {
    const auto fault = faults_.find(node);
    return fault != faults_.end() && fault->second.slowsRail(rail, direction) ? fault->second.share : 1;
  };
  return std::min(end(from, Direction::Send), end(to, Direction::Receive));
}

double World::together(const std::vector<int>& nodes) const {
  double speed = 1;
  for (const int node : nodes) speed = std::min(speed, faults_.count(node) > 0 ? faults_.at(node).share : 1);
  return speed;
}

double World::measured(double speed) {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  const double gaussian = radius * std::cos(2 * M_PI * uniform());
  return speed * (1 + 0.03 * gaussian) * (below(200) == 0 ? 0.5 : 1);
}

double World::uniform() { return std::ldexp(static_cast<double>(random_() >> 11), -53); }

}  // namespace busbar::simulation
