// A soak keeps each node's first dips, and only counts its other meetings.
#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

Observations observeSoak(const Evidence& evidence, const Fabric& fabric, const std::set<int>& named) {
  constexpr double kBetweenDipAndHealth = 0.5;
  Observations observations{Observations::Origin::Soak, kBetweenDipAndHealth};
  const std::vector<NodeSoak>& nodes = evidence.soak.value().nodes;
  const auto add = [&](int a, int b, float share) -> Meeting& {
    Meeting& meeting = observations.add({a, b}, Route::Network, 1, fabric);
    meeting.rails[0][kExchange].share = share;
    return meeting;
  };
  std::set<std::pair<double, NodePair>> dips;  // each is in the lists of both nodes, until one of those is full
  for (const int node : fabric.nodes()) {
    for (const Dip& dip : nodes[node].firstDips) {
      if (named.count(node) + named.count(dip.partner) == 0 && dip.partner != node)
        dips.emplace(dip.startSeconds, std::minmax(node, dip.partner));
    }
  }
  std::vector<int64_t> dipsKept(nodes.size());
  for (const auto& [seconds, pair] : dips) {
    add(pair.first, pair.second, 0);
    ++dipsKept[pair.first];
    ++dipsKept[pair.second];
  }
  // The steady meetings' partners are not known, so a node's meeting with itself stands for them. Where dips were left
  // out of its list, as many of those are left out.
  for (const int node : fabric.nodes()) {
    const NodeSoak& own = nodes[node];
    auto steady = static_cast<double>(own.meetings - own.dippedMeetings);
    if (own.firstDips.size() == kMostDipsKept && dipsKept[node] > 0)
      steady *= static_cast<double>(dipsKept[node]) / static_cast<double>(own.dippedMeetings);
    if (steady > 0) add(node, node, 1).weight = static_cast<float>(steady);
  }
  return observations;
}

}  // namespace busbar::cluster::blame
