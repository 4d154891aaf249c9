// The root gets the reduction of all inputs.
#include "collectives/collective.h"

namespace busbar::reduce {
namespace {

Layout layout(const Shape& shape) {
  Layout layout = wholeLayout(shape);
  if (shape.isRoot()) layout.sources = {{0, layout.bytes, kEveryRank, 0}};
  return layout;
}

void enqueue(const Operation& operation) { operation.communicator.reduce(operation.call); }

}  // namespace

extern const Collective kCollective{"reduce", kReduces | kHasRoot, layout, enqueue, wholeBuffer};

}  // namespace busbar::reduce
