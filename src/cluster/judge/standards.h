// The standard of each sort of probe. doc/standards.md has the same as a table.
#pragma once

#include "cluster/judge/standard.h"
#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

// Why NVLink's standard does not hold for this run inside a node; "" if it does.
std::string whyNotHeldToNvlink(const Measurement& run, const Evidence& evidence);
// What a healthy node reaches in such an all-reduce. Empty if NVLink's standard does not hold, or the user replaced it.
std::optional<double> healthyInsideNode(const Measurement& run, const Evidence& evidence);
Standard standardInsideNode(const Measurement& run, const Evidence& evidence);

// What the way of a send, an exchange or a loop can carry, if it is RDMA and the probe is large enough to fill it.
std::optional<Limit> capacityOf(const Measurement& run, const Evidence& evidence);
// Then --min-line-share is a gate, which some check must have applied.
bool isLineShareRaised(const Criteria& criteria);

// For one direction of a rail, and for a loop.
Standard standardOfSend(const Measurement& run, const Evidence& evidence);
// `oneWay` is what the sends on that rail reached.
Standard standardOfExchange(const Measurement& run, std::optional<double> oneWay, const Evidence& evidence);
Standard standardOfLatency(const Measurement& run, const Evidence& evidence);
// In microseconds. Under this a ping is not late, however prompt its peers are.
double leastLateOf(const Measurement& run);

// The network that a node is to have, in GB/s over all of its GPUs: the offer, or what is usual for its board.
std::optional<Limit> networkOf(const Node& node, const Criteria& criteria);

// Whether the user has said what network to expect, so that ours is no standard.
bool isNetworkDeclared(const Criteria& criteria);

}  // namespace busbar::cluster
