// Finds the GPU that makes a node bad, from runs of the node's GPUs in pairs.
#pragma once

#include "cluster/model/evidence.h"

namespace busbar::cluster {

// Logs may use some of a node's GPUs only, but are no search.
inline bool isGpuPair(const Measurement& run, const Evidence& evidence) {
  return run.scope == Scope::Node && evidence.method.ranProbes() &&
         static_cast<int>(run.gpus.size()) < evidence.nodes[run.nodes[0]].gpus();
}

// By node, the GPUs that are bad with each of two or more partners that are good with another.
std::map<int, std::vector<int>> findBadGpus(const Evidence& evidence);

// The same for any pairs of one node's GPUs. `isBad` is by pair.
std::vector<int> gpusCommonTo(const std::map<std::pair<int, int>, bool>& isBad);

}  // namespace busbar::cluster
