// Every rank gets the reduction of all inputs.
#include "collectives/collective.h"

namespace busbar::all_reduce {
namespace {

Layout layout(const Shape& shape) {
  Layout layout = wholeLayout(shape);
  layout.sources = {{0, layout.bytes, kEveryRank, 0}};
  return layout;
}

void enqueue(const Operation& operation) { operation.communicator.allReduce(operation.call); }

double busFactor(int ranks) { return 2 * allButOwnPart(ranks); }

}  // namespace

extern const Collective kCollective{"all_reduce", kReduces, layout, enqueue, busFactor};

}  // namespace busbar::all_reduce
