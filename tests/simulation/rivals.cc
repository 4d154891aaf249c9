#include "tests/simulation/rivals.h"

#include <algorithm>
#include <numeric>

#include "cluster/standard.h"

namespace busbar::simulation {
namespace {

std::vector<int> everyNode(const World& world) {
  std::vector<int> nodes(world.nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

// Pairs the nodes in this order, and keeps each one's best speed. One that is left over meets the first.
void runPairs(World& world, const std::vector<int>& order, std::vector<double>& best) {
  for (size_t i = 0; i < order.size(); i += 2) {
    const std::vector<int> pair{order[i], order[(i + 1) % order.size()]};
    const double speed = world.measured(world.together(pair));
    for (const int node : pair) best[node] = std::max(best[node], speed);
  }
}

}  // namespace

std::vector<int> blameByTwiceTheMedian(World world) {
  std::vector<double> best(world.nodes());
  std::vector<int> ranking = everyNode(world);
  runPairs(world, ranking, best);
  std::stable_sort(ranking.begin(), ranking.end(), [&](int a, int b) { return best[a] > best[b]; });
  std::vector<int> order;
  for (size_t i = 0; i < ranking.size(); ++i) order.push_back(ranking[i % 2 == 0 ? i / 2 : ranking.size() - 1 - i / 2]);
  runPairs(world, order, best);
  const double median = quantile(best, 0.5);
  std::vector<int> blamed;
  std::copy_if(order.begin(), order.end(), std::back_inserter(blamed),
               [&](int node) { return best[node] < median / 2; });
  return blamed;
}

std::vector<int> blameByFixedFloor(World world) {
  constexpr double kFloor = 0.85;
  std::vector<double> best(world.nodes());
  runPairs(world, everyNode(world), best);
  std::vector<int> passed;
  std::vector<int> suspects;
  for (const int node : everyNode(world)) (best[node] < kFloor ? suspects : passed).push_back(node);
  std::vector<int> blamed;
  for (size_t i = 0; i < suspects.size() && !passed.empty(); ++i) {
    if (world.measured(world.together({suspects[i], passed[i % passed.size()]})) < kFloor)
      blamed.push_back(suspects[i]);
  }
  return blamed;
}

}  // namespace busbar::simulation
