// Every rank sends to the next and receives from the previous.
#include "collectives/collective.h"

namespace busbar::sendrecv {
namespace {

Layout layout(const Shape& shape) {
  Layout layout = wholeLayout(shape);
  layout.sources = {{0, layout.bytes, (shape.rank + shape.ranks - 1) % shape.ranks, 0}};
  return layout;
}

void enqueue(const Operation& operation) {
  Communicator& communicator = operation.communicator;
  const Call& call = operation.call;
  communicator.send(call.input, call.count, call.type, (communicator.rank() + 1) % communicator.size());
  communicator.receive(call.output, call.count, call.type, operation.layout.sources[0].peer);
}

}  // namespace

extern const Collective kCollective{"sendrecv", kNoCheckInPlace | kLabelsOp | kTwoPeers, layout, enqueue, wholeBuffer};

}  // namespace busbar::sendrecv
