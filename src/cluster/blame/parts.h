// What may be at fault, and the meetings that pass it.
#pragma once

#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

enum class PartKind {
  Host,
  Leaf,     // or an NVLink domain
  Uplinks,  // of one switch
  Route,    // down to one host, as switches choose it by the destination
  Hidden,   // uplinks that no topology shows, somewhere behind one host
  Spine,    // one of several, which only some of the flows between leaves take
  Pair,
  Cluster,
};

struct Part {
  PartKind kind = PartKind::Cluster;
  Route route = Route::Network;
  std::vector<int> nodes{};        // in rising order; none for a spine or the cluster
  std::string name{};              // of a switch or a domain
  int nearest = Fabric::kUnknown;  // nearer pairs do not pass it
  std::vector<Meeting*> meetings{};
  std::vector<Meeting*> unsampled{};  // more that pass it, which theories explain but are not fitted to

  bool has(int node) const;
  bool isPassedBy(int a, int b, int distance) const;
  bool isLoneHost(const Fabric& fabric) const;  // under its leaf
  bool wasHeld() const;
  // Other tenants' traffic passes it too.
  bool isShared() const { return kind == PartKind::Uplinks || kind == PartKind::Hidden; }
};

// Hosts come first, which settles ties in their favour.
std::deque<Part> listParts(Observations& observations, const Fabric& fabric);

}  // namespace busbar::cluster::blame
