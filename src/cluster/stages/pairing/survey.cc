#include "cluster/stages/pairing/survey.h"

#include <algorithm>

#include "cluster/judge/lists.h"

namespace busbar::cluster {
namespace {

using NodeLists = std::vector<std::vector<int>>;

// Those in no set make one list.
NodeLists dividedBy(const Partition& partition, const std::vector<int>& nodes) {
  std::map<int, std::vector<int>> bySet;
  for (const int node : nodes) bySet[partition.indexOf(node)].push_back(node);
  NodeLists lists;
  for (auto& [set, members] : bySet) lists.push_back(std::move(members));
  return lists;
}

NodeLists nodesByParent(const Fabric& fabric, int tier) {
  const bool isTop = tier + 1 == static_cast<int>(fabric.tiers().size());
  return dividedBy(isTop ? Partition() : fabric.tiers()[tier + 1], fabric.nodes());
}

// Collects pairs over the network, passing over those that cannot meet there.
class NetworkRound {
 public:
  explicit NetworkRound(const Fabric& fabric) : fabric_(fabric) {}

  void add(const Matching& matching) {
    for (const auto& [a, b] : matching) {
      if (!fabric_.canPair(a, b, Route::Network)) continue;
      pairs.push_back({a, b, Route::Network});
      busy_.insert({a, b});
    }
  }

  std::vector<int> idleOf(std::vector<int> nodes) const {
    nodes.erase(std::remove_if(nodes.begin(), nodes.end(), [&](int node) { return busy_.count(node) > 0; }),
                nodes.end());
    return nodes;
  }

  // For trays that would reach their neighbours over NVLink, and for hosts that are alone under their leaf.
  void addAcrossDomains(const std::vector<int>& nodes, int turn) {
    add(pairAcross(dividedBy(fabric_.domains(), idleOf(nodes)), turn));
  }
  void addLeftovers(int turn) {
    addAcrossDomains(fabric_.nodes(), turn);
    add(pairNeighbours(idleOf(fabric_.nodes()), turn));
  }

  PlannedRound pairs;

 private:
  const Fabric& fabric_;
  std::set<int> busy_;
};

}  // namespace

PlannedRound leafRound(const Fabric& fabric, int turn) {
  // Far rounds count their turns from 0, and these should pair the nodes differently.
  constexpr int kOtherTurns = 100;
  NetworkRound round(fabric);
  for (const std::vector<int>& leaf : dividedBy(fabric.localSets(Route::Network), fabric.nodes())) {
    const auto canMeet = [&](const NodePair& pair) { return fabric.canPair(pair.first, pair.second, Route::Network); };
    const Matching neighbours = pairNeighbours(leaf, turn);
    if (std::all_of(neighbours.begin(), neighbours.end(), canMeet)) round.add(neighbours);
    round.addAcrossDomains(leaf, kOtherTurns + turn);
  }
  round.addLeftovers(kOtherTurns + turn);
  return round.pairs;
}

PlannedRound loadRound(const Fabric& fabric, int tier, int turn) {
  NetworkRound round(fabric);
  const std::vector<Partition>& tiers = fabric.tiers();
  if (tiers.empty()) {
    round.add(pairFarApart(fabric.nodes(), turn));
  } else {
    for (const std::vector<int>& underParent : nodesByParent(fabric, tier))
      round.add(pairAcross(dividedBy(tiers[tier], underParent), turn));
  }
  round.addLeftovers(turn);
  return round.pairs;
}

PlannedRound switchToSwitchRound(const Fabric& fabric, int tier, int turn) {
  NetworkRound round(fabric);
  for (const std::vector<int>& underParent : nodesByParent(fabric, tier)) {
    const NodeLists switches = dividedBy(fabric.tiers()[tier], underParent);
    for (const auto& [a, b] : roundRobin(static_cast<int>(switches.size()), turn))
      round.add(pairAcross({switches[a], switches[b]}, turn));
  }
  return round.pairs;
}

PlannedRound fanOutRound(const Fabric& fabric, int tier, std::vector<int> sets) {
  const std::vector<NodeSet>& switches = fabric.tiers()[tier].sets();
  sets.resize(std::min(sets.size(), switches.size() / 3));
  // Each other switch gives partners by its size, which its uplinks may follow.
  std::multimap<double, int> partners;
  for (int other = 0; other < static_cast<int>(switches.size()); ++other) {
    if (isAmong(other, sets)) continue;
    const std::vector<int>& hosts = switches[other].nodes;
    for (size_t place = 0; place < hosts.size(); ++place)
      partners.emplace(static_cast<double>(place + 1) / static_cast<double>(hosts.size() + 1), hosts[place]);
  }
  PlannedRound pairs;
  for (const int set : sets) {
    const int turn = pairs.empty() ? 0 : pairs.back().turn + 1;
    for (const int host : switches[set].nodes) {
      const auto partner = std::find_if(partners.begin(), partners.end(), [&](const auto& each) {
        return fabric.distance(host, each.second, Route::Network) == tier + 1 &&
               fabric.canPair(host, each.second, Route::Network);
      });
      if (partner == partners.end()) continue;
      pairs.push_back({host, partner->second, Route::Network, turn});
      partners.erase(partner);
    }
  }
  return pairs;
}

PlannedRound domainRound(const Fabric& fabric, int turn) {
  PlannedRound pairs;
  for (const NodeSet& domain : fabric.domains().sets()) {
    const Matching matching = turn < 2 ? pairNeighbours(domain.nodes, turn) : pairFarApart(domain.nodes, turn - 2);
    for (const auto& [a, b] : matching) pairs.push_back({a, b, Route::Nvlink});
  }
  return pairs;
}

std::vector<PlannedRound> surveyRounds(const Fabric& fabric) {
  const auto top = std::max(static_cast<int>(fabric.tiers().size()) - 1, 0);
  std::vector<PlannedRound> rounds{leafRound(fabric, 0), loadRound(fabric, 0, 0)};
  if (top > 1) rounds.push_back(loadRound(fabric, top - 1, 1));
  if (fabric.size() > 2) rounds.push_back(loadRound(fabric, top, 1));
  rounds.push_back(leafRound(fabric, 1));

  // One round leaves a tray out of an odd domain. With no network to test, NVLink gets its rounds.
  const std::vector<NodeSet>& domains = fabric.domains().sets();
  const bool leavesTrayOut =
      std::any_of(domains.begin(), domains.end(), [](const NodeSet& set) { return set.nodes.size() % 2 == 1; });
  int domainRounds = leavesTrayOut ? 2 : 1;
  // Of three trays, one is in both of the first two rounds, so it could not be told from the others.
  const bool hasThreeTrays =
      std::any_of(domains.begin(), domains.end(), [](const NodeSet& set) { return set.nodes.size() == 3; });
  if (hasThreeTrays || rounds[0].empty()) domainRounds = 3;
  for (int turn = domainRounds - 1; turn >= 0; --turn) rounds.insert(rounds.begin(), domainRound(fabric, turn));
  rounds.erase(std::remove_if(rounds.begin(), rounds.end(), [](const PlannedRound& round) { return round.empty(); }),
               rounds.end());
  return rounds;
}

PlannedRound allPairsRound(const Fabric& fabric, int round) {
  PlannedRound pairs;
  for (const auto& [first, second] : roundRobin(fabric.size(), round)) {
    const int a = fabric.nodes()[first];
    const int b = fabric.nodes()[second];
    pairs.push_back({a, b, fabric.canPair(a, b, Route::Network) ? Route::Network : Route::Nvlink});
  }
  return pairs;
}

}  // namespace busbar::cluster
