#include "cluster/blame/two_groups.h"

#include <algorithm>
#include <cmath>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// Seeks the cut that holds the most slow flows and the fewest fast ones, after Kernighan and Lin.
class CutSearch {
 public:
  CutSearch(const std::vector<Flow>& flows, int nodes) : isInside(nodes), links_(nodes) {
    constexpr int kWorthOfSlowFlow = 2;  // a light load passes even a weak uplink, so a fast flow says less
    for (const Flow& flow : flows) {
      const int worth = flow.isSlow ? kWorthOfSlowFlow : -1;
      links_[flow.a].emplace_back(flow.b, worth);
      links_[flow.b].emplace_back(flow.a, worth);
    }
    while (improve()) {
    }
  }

  std::vector<bool> isInside;

 private:
  // Moves every node once, the best move first, and keeps the moves up to the best cut on the way.
  bool improve() {
    std::vector<bool> side = isInside;
    std::map<int, int> gains;  // of those that have not moved
    for (int node = 0; node < static_cast<int>(side.size()); ++node) {
      for (const auto& [other, worth] : links_[node]) gains[node] += side[node] == side[other] ? worth : -worth;
    }
    int total = 0;
    int best = 0;
    while (!gains.empty()) {
      const auto [node, gain] = *std::max_element(gains.begin(), gains.end(),
                                                  [](const auto& a, const auto& b) { return a.second < b.second; });
      gains.erase(node);
      side[node] = !side[node];
      for (const auto& [other, worth] : links_[node]) {
        if (gains.count(other) > 0) gains[other] += side[node] == side[other] ? 2 * worth : -2 * worth;
      }
      total += gain;
      if (total <= best) continue;
      best = total;
      isInside = side;
    }
    return best > 0;
  }

  std::vector<std::vector<std::pair<int, int>>> links_;
};

// In nats: what it takes to say which flows are slow, given how many are in each class.
template <typename Classify>
double surpriseOf(const std::vector<Flow>& flows, const Classify& classOf) {
  std::map<int, RunningMean> classes;
  for (const Flow& flow : flows) classes[classOf(flow)].add(flow.isSlow ? 1 : 0);
  double surprise = 0;
  for (const Flow& flow : flows) {
    const double shareSlow = classes[classOf(flow)].value();
    surprise -= std::log(flow.isSlow ? shareSlow : 1 - shareSlow);
  }
  return surprise;
}

// Some cut holds all flows of any two rounds. So it must explain more than the rounds do, and pay for its members.
bool explainsMoreThanRounds(const std::vector<Flow>& flows, const std::vector<bool>& isInside, double members) {
  const auto nodes = static_cast<double>(isInside.size());
  const double byRound = surpriseOf(flows, [](const Flow& flow) { return flow.round; });
  const double byCut = surpriseOf(flows, [&](const Flow& flow) { return isInside[flow.a] != isInside[flow.b]; });
  const double choices = std::lgamma(nodes + 1) - std::lgamma(members + 1) - std::lgamma(nodes - members + 1);
  return byRound - byCut > choices / 2;
}

}  // namespace

std::vector<int> findSlowGroup(const std::vector<Flow>& flows, int nodes) {
  constexpr double kLeastShareExplained = 0.9;  // of the slow flows
  constexpr double kLeastShareSlow = 0.6;       // of those between the groups
  const std::vector<bool> isInside = CutSearch(flows, nodes).isInside;
  double slow = 0;
  double across = 0;
  double slowAcross = 0;
  std::array<std::set<int>, 2> groups;
  for (const Flow& flow : flows) {
    const bool crosses = isInside[flow.a] != isInside[flow.b];
    slow += flow.isSlow ? 1 : 0;
    across += crosses ? 1 : 0;
    slowAcross += flow.isSlow && crosses ? 1 : 0;
    for (const int node : {flow.a, flow.b}) groups[isInside[node] ? 1 : 0].insert(node);
  }
  const std::set<int>& smaller = std::min(groups[0], groups[1], [](const auto& a, const auto& b) {
    return std::pair(a.size(), a) < std::pair(b.size(), b);
  });
  if (smaller.size() < 2 || slowAcross < kLeastShareExplained * slow || slowAcross < kLeastShareSlow * across)
    return {};
  if (!explainsMoreThanRounds(flows, isInside, static_cast<double>(smaller.size()))) return {};
  return {smaller.begin(), smaller.end()};
}

}  // namespace busbar::cluster::blame
