// Every rank gets the root's input.
#include "collectives/collective.h"

namespace busbar::broadcast {
namespace {

Layout layout(const Shape& shape) {
  Layout layout = wholeLayout(shape);
  if (!shape.isRoot()) layout.inputBytes = 0;
  layout.sources = {{0, layout.bytes, shape.root, 0}};
  return layout;
}

void enqueue(const Operation& operation) { operation.communicator.broadcast(operation.call); }

}  // namespace

extern const Collective kCollective{"broadcast", kHasRoot, layout, enqueue, wholeBuffer};

}  // namespace busbar::broadcast
