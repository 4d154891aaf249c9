// What a node's hardware says of itself, from its inventory or, in a log, from the name of its GPUs.
#pragma once

#include "cluster/model/evidence.h"
#include "model/boards.h"

namespace busbar::cluster {

inline const Board* boardOf(const Node& node) { return busbar::boardOf(node.model()); }

struct Nvlinks {
  int links = 0;
  double rate = 0;  // of all of them, one way, in GB/s
};

// Those of one GPU of a board on which they join all GPUs. NVML's word counts, and the board's design stands in.
std::optional<Nvlinks> nvlinksOf(const Node& node);

constexpr const char* kSharedGpu = "ranks share a GPU";

// Why the hardware's standards do not hold for this run of a collective, such as "NCCL_ALGO=Ring"; or "".
std::string restrictionOf(const Measurement& run, const Evidence& evidence);

// In Gb/s, of the compute ports that the job can use.
double gigabitsOfPorts(const Node& node);
// The same of the fastest of them. Nodes that differ in it are of different kinds.
double gigabitsOfFastestPort(const Node& node);
// In GB/s: what one GPU can move through the ports that it used, when it has them to itself.
std::optional<double> lineRateOfLoop(const Node& node, int gpu);

// Unless the node is known to have a port for each rail.
bool mayShareNic(const Node& node);
// Whether some rails share a NIC, so that only their sum can be judged.
bool railsDiffer(const Node& node);

inline uint64_t bytesOf(const Measurement& run, const Evidence& evidence) {
  return run.bytes > 0 ? run.bytes : evidence.method.probeBytes;
}

// In each of its nodes.
inline int gpusOf(const Measurement& run, const Evidence& evidence) {
  return run.gpus.empty() ? evidence.nodes[run.nodes[0]].gpus() : static_cast<int>(run.gpus.size());
}

int ranksOf(const std::vector<int>& nodes, const Evidence& evidence);

}  // namespace busbar::cluster
