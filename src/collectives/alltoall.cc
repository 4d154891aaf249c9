// Every rank gets its own part of each rank's input.
#include "collectives/collective.h"

namespace busbar::alltoall {
namespace {

Layout layout(const Shape& shape) {
  const uint64_t part = shape.partBytes();
  Layout layout = partsLayout(shape);
  for (int peer = 0; peer < shape.ranks; ++peer) layout.sources.push_back({peer * part, part, peer, shape.rank * part});
  return layout;
}

void enqueue(const Operation& operation) { operation.communicator.allToAll(operation.call); }

}  // namespace

extern const Collective kCollective{"alltoall", kNoCheckInPlace, layout, enqueue, allButOwnPart};

}  // namespace busbar::alltoall
