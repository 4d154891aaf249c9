// Every rank gets all inputs, in rank order.
#include "collectives/collective.h"

namespace busbar::all_gather {
namespace {

Layout layout(const Shape& shape) { return gatheredLayout(shape); }

void enqueue(const Operation& operation) { operation.communicator.allGather(operation.call); }

}  // namespace

extern const Collective kCollective{"all_gather", 0, layout, enqueue, allButOwnPart};

}  // namespace busbar::all_gather
