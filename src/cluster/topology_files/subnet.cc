#include "cluster/topology_files/subnet.h"

#include <algorithm>
#include <numeric>

#include "cluster/topology_files/readers.h"

namespace busbar::cluster {
namespace {

using SwitchSet = std::set<size_t>;

// A host with a dead NIC or a stray cable stays with its neighbours: a set of leaves gives way to one that has twice
// its hosts, and three quarters of its leaves.
std::vector<SwitchSet> groupsOfLeaves(std::vector<SwitchSet> leavesOfHosts) {
  std::map<SwitchSet, size_t> hostsOfSet;
  for (const SwitchSet& leaves : leavesOfHosts) ++hostsOfSet[leaves];
  std::map<size_t, const SwitchSet*> commonestOfLeaf;
  for (const auto& [leaves, hosts] : hostsOfSet) {
    for (const size_t leaf : leaves) {
      const SwitchSet*& commonest = commonestOfLeaf[leaf];
      if (commonest == nullptr || hosts > hostsOfSet.at(*commonest)) commonest = &leaves;
    }
  }
  for (SwitchSet& leaves : leavesOfHosts) {
    std::map<const SwitchSet*, size_t> votes;
    for (const size_t leaf : leaves) ++votes[commonestOfLeaf.at(leaf)];
    for (const auto& [usual, shared] : votes) {
      if (4 * shared < 3 * leaves.size() || hostsOfSet.at(*usual) < 2 * hostsOfSet.at(leaves)) continue;
      leaves = *usual;
      break;
    }
  }
  return leavesOfHosts;
}

// The switches by their distance from the nearest leaf. One with fewer NICs than a neighbour is a spine with a
// management host, unless it is among `leaves`.
std::vector<SwitchSet> levelsAbove(SwitchSet leaves, const Subnet& subnet) {
  std::vector<size_t> nics(subnet.switches.size());
  for (const SubnetPort& port : subnet.ports) ++nics[port.leaf];
  for (size_t index = 0; index < nics.size(); ++index) {
    const SwitchSet& neighbours = subnet.switches[index].neighbours;
    const auto hasMore = [&](size_t other) { return nics[other] > nics[index]; };
    if (nics[index] > 0 && std::none_of(neighbours.begin(), neighbours.end(), hasMore)) leaves.insert(index);
  }
  SwitchSet seen = leaves;
  std::vector<SwitchSet> levels{std::move(leaves)};
  while (levels.size() < kMostSwitchTiers && !levels.back().empty()) {
    SwitchSet next;
    for (const size_t index : levels.back()) {
      for (const size_t neighbour : subnet.switches[index].neighbours) {
        if (seen.insert(neighbour).second) next.insert(neighbour);
      }
    }
    levels.push_back(std::move(next));
  }
  return levels;
}

// The switches that reach each other within the levels added so far. A missing uplink does not change them.
class Islands {
 public:
  explicit Islands(const Subnet& subnet) : subnet_(subnet), joinedTo_(subnet.switches.size()) {
    std::iota(joinedTo_.begin(), joinedTo_.end(), 0);
  }

  void add(const SwitchSet& level) {
    added_.insert(level.begin(), level.end());
    for (const size_t index : level) {
      for (const size_t neighbour : subnet_.switches[index].neighbours) {
        if (added_.count(neighbour) > 0) joinedTo_[islandOf(index)] = islandOf(neighbour);
      }
    }
  }

  // Those that have cables to several islands.
  SwitchSet joinersAmong(const SwitchSet& level) {
    SwitchSet joiners;
    for (const size_t index : level) {
      SwitchSet below;
      for (const size_t neighbour : subnet_.switches[index].neighbours) {
        if (added_.count(neighbour) > 0) below.insert(islandOf(neighbour));
      }
      if (below.size() > 1) joiners.insert(index);
    }
    return joiners;
  }

  SwitchSet islandsOf(const SwitchSet& switches) {
    SwitchSet islands;
    for (const size_t index : switches) islands.insert(islandOf(index));
    return islands;
  }

  size_t islandOf(size_t index) {
    while (joinedTo_[index] != index) index = joinedTo_[index] = joinedTo_[joinedTo_[index]];
    return index;
  }

 private:
  const Subnet& subnet_;
  std::vector<size_t> joinedTo_;
  SwitchSet added_;
};

// Fills in the path of each group of leaves. A switch that joins nothing, such as an empty leaf, is in no tier.
void findPaths(const Subnet& subnet, std::map<SwitchSet, std::vector<std::string>>& paths) {
  SwitchSetNames setNames;
  const auto nameOf = [&](const SwitchSet& switches) {
    std::set<std::string> names;
    for (const size_t index : switches) names.insert(subnet.switches[index].name);
    return setNames.nameOf(names);
  };
  SwitchSet leavesInUse;
  for (auto& [leaves, path] : paths) {
    leavesInUse.insert(leaves.begin(), leaves.end());
    path = {nameOf(leaves)};
  }
  const std::vector<SwitchSet> levels = levelsAbove(leavesInUse, subnet);
  Islands islands(subnet);
  islands.add(levels[0]);
  for (size_t level = 1; level < levels.size(); ++level) {
    const SwitchSet joining = islands.joinersAmong(levels[level]);
    islands.add(levels[level]);
    if (joining.empty()) continue;
    std::map<size_t, SwitchSet> topsOfIsland;
    for (const size_t index : joining) topsOfIsland[islands.islandOf(index)].insert(index);
    for (auto& [leaves, path] : paths) {
      SwitchSet tops;
      for (const size_t island : islands.islandsOf(leaves))
        tops.insert(topsOfIsland[island].begin(), topsOfIsland[island].end());
      path.push_back(tops.empty() ? path.back() : nameOf(tops));
    }
  }
}

}  // namespace

std::vector<Location> locationsIn(const Subnet& subnet, const std::vector<std::vector<SubnetPort>>& portsOfHosts) {
  std::vector<Location> locations(portsOfHosts.size());
  std::vector<SwitchSet> leavesOfHosts(portsOfHosts.size());
  for (size_t host = 0; host < portsOfHosts.size(); ++host) {
    for (const SubnetPort& port : portsOfHosts[host]) {
      leavesOfHosts[host].insert(port.leaf);
      locations[host].cables.push_back({port.nic, port.guid, subnet.switches[port.leaf].name, port.leafPort});
    }
    std::vector<NicCable>& cables = locations[host].cables;
    std::stable_sort(cables.begin(), cables.end(), [](const NicCable& a, const NicCable& b) { return a.nic < b.nic; });
  }
  const std::vector<SwitchSet> groups = groupsOfLeaves(std::move(leavesOfHosts));
  std::map<SwitchSet, std::vector<std::string>> paths;
  for (const SwitchSet& leaves : groups) {
    if (!leaves.empty()) paths.try_emplace(leaves);
  }
  findPaths(subnet, paths);
  for (size_t host = 0; host < groups.size(); ++host) locations[host].switches = paths[groups[host]];
  return locations;
}

}  // namespace busbar::cluster
