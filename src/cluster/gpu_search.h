// Finds the GPU that makes a node bad, by running the node's GPUs in pairs.
#pragma once

#include "cluster/evidence.h"

namespace busbar {

// With two GPUs there is only the one pair.
inline bool canSearchGpus(const Node& node) { return node.gpus() > 2; }
inline bool isGpuPair(const Measurement& run, const std::vector<Node>& nodes) {
  return run.stage == Stage::Node && static_cast<int>(run.gpus.size()) < nodes[run.nodes[0]].gpus();
}

// `nodes` are the suspects and some good nodes, whose pairs are the peers: pairs of one node may differ by design.
// Each must pass canSearchGpus().
Round planGpuSearch(const Evidence& evidence, const std::vector<int>& nodes);

// By node, the GPUs that are bad with each of two or more partners that are good with another.
std::map<int, std::vector<int>> findBadGpus(const Evidence& evidence);

}  // namespace busbar
