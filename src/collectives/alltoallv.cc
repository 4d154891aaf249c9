// An all-to-all whose parts differ in size.
#include "collectives/collective.h"

namespace busbar::alltoallv {
namespace {

Layout layout(const Shape& shape) {
  const Exchange exchange = shape.traffic->exchange(shape.ranks, shape.partBytes() * shape.ranks);
  Layout layout;
  layout.count = shape.traffic->hasMatrix() ? 0 : shape.partBytes() / sizeOf(shape.type);
  layout.bytes = exchange.largestTotal();
  for (int peer = 0; peer < shape.ranks; ++peer) {
    const uint64_t sent = exchange.bytes(shape.rank, peer);
    const uint64_t received = exchange.bytes(peer, shape.rank);
    layout.destinations.push_back({exchange.sendOffset(shape.rank, peer), sent, peer, 0});
    layout.sources.push_back({layout.outputBytes, received, peer, exchange.sendOffset(peer, shape.rank)});
    layout.inputBytes += sent;
    layout.outputBytes += received;
  }
  return layout;
}

void enqueue(const Operation& operation) {
  const Call& call = operation.call;
  for (int peer = 0; peer < operation.communicator.size(); ++peer) {
    const Segment& out = operation.layout.destinations[peer];
    const Segment& in = operation.layout.sources[peer];
    operation.communicator.send(call.input + out.offset, out.bytes / sizeOf(call.type), call.type, peer);
    operation.communicator.receive(call.output + in.offset, in.bytes / sizeOf(call.type), call.type, peer);
  }
}

}  // namespace

extern const Collective kCollective{"alltoallv", kNoCheckInPlace | kUsesTraffic, layout, enqueue, allButOwnPart};

}  // namespace busbar::alltoallv
