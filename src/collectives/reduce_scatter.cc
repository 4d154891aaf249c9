// Every rank gets its own part of the reduction of all inputs.
#include "collectives/collective.h"

namespace busbar::reduce_scatter {
namespace {

Layout layout(const Shape& shape) { return scatteredLayout(shape, kEveryRank); }

void enqueue(const Operation& operation) { operation.communicator.reduceScatter(operation.call); }

}  // namespace

extern const Collective kCollective{"reduce_scatter", kReduces, layout, enqueue, allButOwnPart};

}  // namespace busbar::reduce_scatter
