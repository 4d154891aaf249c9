// What a cluster is held to.
#pragma once

#include <map>

#include "cluster/model/inventory.h"
#include "model/options.h"

namespace busbar::cluster {

// The figures of an earlier, good run. Rates are in GB/s.
struct Baseline {
  std::map<int, double> insideNode{};  // by the number of GPUs
  std::optional<double> nicLoop{};
  std::optional<double> railOverNetwork{};
  std::optional<double> railOverNvlink{};
  std::optional<double> exchange{};  // over the network
  std::optional<double> latency{};   // likewise, in microseconds
  int ranks = 0;
  std::map<std::string, double> wholeCluster{};  // by test
  uint64_t wholeClusterBytes = 0;                // the size of its all_reduce and all_gather
  std::optional<Inventory> inventory{};          // of the node with this name, or else of a typical one
};

struct Criteria {
  double tolerance = 0.15;
  double minLineShare = 0.7;
  double oversubscription = 1;
  // See gates.h.
  std::optional<double> nodeGbps{};
  std::optional<double> minIntraBusbw{};
  std::optional<double> minRailBusbw{};
  std::optional<double> minClusterBusbw{};
  std::optional<double> minAlltoallBusbw{};
  std::optional<double> maxLatency{};

  RequiredTransport requiredTransport = RequiredTransport::Any;
  std::optional<Baseline> baseline{};

  // How many times less than its rails a node may get through the whole fabric.
  double spineRatio() const { return oversubscription; }
};

}  // namespace busbar::cluster
