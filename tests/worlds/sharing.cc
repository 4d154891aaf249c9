#include "tests/worlds/sharing.h"

#include <algorithm>
#include <queue>

namespace busbar::cluster::test {
namespace {

// A level rises, and each flow gets its weight times the level, until it has what it asks for or a link of it is full.
class Filling {
 public:
  Filling(std::vector<SharedFlow>& flows, const std::vector<double>& capacities)
      : flows_(flows), links_(capacities.size()), isSettled_(flows.size()) {
    for (const SharedFlow& flow : flows) {
      for (int hop = 0; hop < flow.hops; ++hop) links_[flow.links[hop]].demand += flow.rate;
    }
    for (size_t link = 0; link < links_.size(); ++link) links_[link].left = capacities[link];
    for (size_t flow = 0; flow < flows.size(); ++flow) enter(static_cast<int>(flow));
    std::sort(wishes_.begin(), wishes_.end());
  }

  void run() {
    std::priority_queue<Level, std::vector<Level>, std::greater<>> queue;
    for (size_t link = 0; link < links_.size(); ++link) {
      if (links_[link].openFlows > 0) queue.emplace(links_[link].level(), link);
    }
    auto wish = wishes_.begin();
    while (!queue.empty()) {
      const auto [level, number] = queue.top();
      queue.pop();
      for (; wish != wishes_.end() && wish->first <= level; ++wish) settle(wish->second, wish->first);
      const Link& link = links_[number];
      if (link.openFlows == 0) continue;
      // Flows that settled meanwhile may have left it more.
      if (link.level() > level * kRounding) {
        queue.emplace(link.level(), number);
        continue;
      }
      for (int use = link.lastUse; use != kNoUse; use = uses_[use].previous) settle(uses_[use].flow, level);
    }
  }

 private:
  static constexpr double kRounding = 1 + 1e-9;
  static constexpr int kNoUse = -1;
  using Level = std::pair<double, int>;  // and the link that is full, or the flow that is content, at it

  struct Link {
    double demand = 0;
    double left = 0;
    double openWeight = 0;
    int openFlows = 0;
    int lastUse = kNoUse;

    double level() const { return left / openWeight; }
  };
  struct Use {
    int flow;
    int previous;  // of the same link
  };

  // Only links that are asked for too much take part.
  void enter(int number) {
    const SharedFlow& flow = flows_[number];
    const size_t usesBefore = uses_.size();
    for (int hop = 0; hop < flow.hops; ++hop) {
      Link& link = links_[flow.links[hop]];
      if (link.demand <= link.left * kRounding) continue;
      link.openWeight += flow.weight;
      ++link.openFlows;
      uses_.push_back({number, link.lastUse});
      link.lastUse = static_cast<int>(uses_.size()) - 1;
    }
    if (uses_.size() > usesBefore) wishes_.emplace_back(flow.rate / flow.weight, number);
  }

  void settle(int number, double level) {
    if (isSettled_[number]) return;
    isSettled_[number] = true;
    SharedFlow& flow = flows_[number];
    flow.rate = std::min(flow.rate, flow.weight * level);
    for (int hop = 0; hop < flow.hops; ++hop) {
      Link& link = links_[flow.links[hop]];
      if (link.openFlows == 0) continue;
      link.left -= flow.rate;
      link.openWeight -= flow.weight;
      --link.openFlows;
    }
  }

  std::vector<SharedFlow>& flows_;
  std::vector<Link> links_;
  std::vector<bool> isSettled_;
  std::vector<Use> uses_;
  std::vector<Level> wishes_;
};

}  // namespace

void shareLinks(std::vector<SharedFlow>& flows, const std::vector<double>& capacities) {
  Filling(flows, capacities).run();
}

}  // namespace busbar::cluster::test
