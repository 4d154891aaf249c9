// Which nodes share a switch or an NVLink domain, as far as that is known.
#pragma once

#include "cluster/model/evidence.h"

namespace busbar::cluster {

using NodePair = std::pair<int, int>;

// A switch or an NVLink domain, and the probed nodes under it.
struct NodeSet {
  std::string name;
  std::vector<int> nodes;
};

// A division of the nodes into sets. A node may be in none.
class Partition {
 public:
  static constexpr int kNone = -1;

  Partition() = default;
  // `names` is by node, with "" for none. The sets and their members follow `order`.
  Partition(const std::vector<std::string>& names, const std::vector<int>& order);

  const std::vector<NodeSet>& sets() const { return sets_; }
  int indexOf(int node) const { return indexOf_.empty() ? kNone : indexOf_[node]; }
  bool has(int node) const { return indexOf(node) != kNone; }
  const NodeSet& setOf(int node) const { return sets_.at(indexOf(node)); }
  bool together(int a, int b) const { return has(a) && indexOf(a) == indexOf(b); }

 private:
  std::vector<NodeSet> sets_;
  std::vector<int> indexOf_;
};

class Fabric {
 public:
  // Distances. Above kSameLeaf, distance d passes the uplinks of tier d - 1, and none higher.
  static constexpr int kUnknown = -1;
  static constexpr int kSameLeaf = 0;

  // Each of these nodes is taken to be where the topology lists another, or else to have no known place.
  using Moves = std::map<int, int>;
  static constexpr int kNowhere = -1;

  explicit Fabric(const Evidence& evidence, Moves moves = {});

  const Moves& moves() const { return moves_; }

  // The probed nodes, by domain and name: without a topology, neighbours here are the best guess at a leaf.
  const std::vector<int>& nodes() const { return nodes_; }
  int size() const { return static_cast<int>(nodes_.size()); }
  bool areNeighbours(int a, int b) const { return std::abs(placeOf_[a] - placeOf_[b]) == 1; }
  int placeOf(int node) const { return placeOf_[node]; }

  // The leaves first. Only tiers that divide the nodes are here, so a topology of one switch counts as none.
  const std::vector<Partition>& tiers() const { return tiers_; }
  const Partition& domains() const { return domains_; }
  // The sets inside which a route meets no uplink: the leaves, or the NVLink domains.
  const Partition& localSets(Route route) const;

  int distance(int a, int b, Route route) const;
  bool canPair(int a, int b, Route route) const;

 private:
  std::vector<int> nodes_;
  std::vector<int> placeOf_;
  std::vector<Partition> tiers_;
  Partition domains_;
  Partition noSets_;
  bool canAvoidNvlink_;
  Moves moves_;
};

// By node, the NVLink domain that it should be in; "" for none.
std::vector<std::string> expectedDomains(const Evidence& evidence);

}  // namespace busbar::cluster
