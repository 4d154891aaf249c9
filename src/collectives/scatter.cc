// Every rank gets its own part of the root's input.
#include "collectives/collective.h"

namespace busbar::scatter {
namespace {

Layout layout(const Shape& shape) {
  Layout layout = scatteredLayout(shape, shape.root);
  if (!shape.isRoot()) layout.inputBytes = 0;
  return layout;
}

void enqueue(const Operation& operation) { operation.communicator.scatter(operation.call); }

}  // namespace

extern const Collective kCollective{"scatter", kHasRoot, layout, enqueue, allButOwnPart};

}  // namespace busbar::scatter
