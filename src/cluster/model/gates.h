// The limits that a user can set. A row here makes the option, its help and its key in the record.
#pragma once

#include "cluster/model/criteria.h"

namespace busbar::cluster {

struct Gate {
  const char* option;  // without its dashes
  const char* key;     // in the record's `criteria`
  const char* unit;
  const char* meaning;
  const char* whyUnjudged;  // if no check could use it
  std::optional<double> Criteria::*value;
};

inline constexpr Gate kIntraGate{"min-intra-busbw",
                                 "min_intra_busbw",
                                 "GB/s",
                                 "floor for the all-reduce inside a node, in place of NVLink's standard",
                                 "it takes an all-reduce among two or more GPUs inside each node",
                                 &Criteria::minIntraBusbw};
inline constexpr Gate kRailGate{"min-rail-busbw",
                                "min_rail_busbw",
                                "GB/s",
                                "floor for one direction of a rail",
                                "it takes probes of single rails, which one node without RDMA and logs both lack",
                                &Criteria::minRailBusbw};
inline constexpr Gate kClusterGate{"min-cluster-busbw",
                                   "min_cluster_busbw",
                                   "GB/s",
                                   "floor for the all-reduce over the whole cluster",
                                   "it takes an all_reduce over all nodes",
                                   &Criteria::minClusterBusbw};
inline constexpr Gate kAlltoallGate{"min-alltoall-busbw",
                                    "min_alltoall_busbw",
                                    "GB/s",
                                    "floor for the alltoall over the whole cluster, in place of its prediction",
                                    "it takes an alltoall over all nodes",
                                    &Criteria::minAlltoallBusbw};
inline constexpr Gate kLatencyGate{"max-latency",
                                   "max_latency_us",
                                   "us",
                                   "ceiling for the latency of a rail, in place of RDMA's standard",
                                   "it takes probes between two nodes, which logs lack",
                                   &Criteria::maxLatency};
inline constexpr Gate kOfferGate{"node-gbps",
                                 "node_gbps",
                                 "Gb/s",
                                 "the network of one node as the offer states it, such as 3200",
                                 "it takes probes, or logs of large collectives, between nodes on all their GPUs",
                                 &Criteria::nodeGbps};

inline constexpr const Gate* kGates[] = {&kOfferGate,   &kIntraGate,    &kRailGate,
                                         &kClusterGate, &kAlltoallGate, &kLatencyGate};

constexpr const char* kBaselineOption = "--baseline";
constexpr const char* kLineShareOption = "--min-line-share";

}  // namespace busbar::cluster
