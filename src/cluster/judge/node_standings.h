// How each node did by itself, against its peers and any floor.
#pragma once

#include "cluster/judge/series.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

struct NodeStanding {
  Series series{};
  std::optional<Symptom> fault{};
};

// Nodes that ran one test with as many GPUs, of one model.
struct NodePeers {
  std::map<int, NodeStanding> nodes{};
  std::vector<double> figures{};  // of every run that ended well
  Threshold threshold{};
  int gpus = 0;
  // The worst run over the best, if that is under the tolerance in half of the nodes; else 1.
  double swing = 1;

  // A hang or a wrong transport in every node is a fault of the set-up, and of none of them.
  bool shareFault() const;
};

std::vector<NodePeers> findNodeStandings(const Evidence& evidence);

}  // namespace busbar::cluster
