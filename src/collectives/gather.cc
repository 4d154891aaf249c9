// The root gets all inputs, in rank order.
#include "collectives/collective.h"

namespace busbar::gather {
namespace {

Layout layout(const Shape& shape) {
  Layout layout = gatheredLayout(shape);
  if (!shape.isRoot()) layout.sources.clear();
  return layout;
}

void enqueue(const Operation& operation) { operation.communicator.gather(operation.call); }

}  // namespace

extern const Collective kCollective{"gather", kHasRoot, layout, enqueue, allButOwnPart};

}  // namespace busbar::gather
