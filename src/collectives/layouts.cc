#include "collectives/collective.h"

namespace busbar {

Layout wholeLayout(const Shape& shape) {
  Layout layout;
  layout.bytes = layout.inputBytes = layout.outputBytes = shape.wholeBytes();
  layout.count = layout.bytes / sizeOf(shape.type);
  return layout;
}

Layout partsLayout(const Shape& shape) {
  Layout layout;
  layout.bytes = layout.inputBytes = layout.outputBytes = shape.partBytes() * shape.ranks;
  layout.count = shape.partBytes() / sizeOf(shape.type);
  return layout;
}

Layout gatheredLayout(const Shape& shape) {
  const uint64_t part = shape.partBytes();
  Layout layout = partsLayout(shape);
  layout.inputBytes = part;
  layout.inputOffset = shape.rank * part;
  for (int peer = 0; peer < shape.ranks; ++peer) layout.sources.push_back({peer * part, part, peer, 0});
  return layout;
}

Layout scatteredLayout(const Shape& shape, int source) {
  Layout layout = partsLayout(shape);
  layout.outputBytes = shape.partBytes();
  layout.outputOffset = shape.rank * shape.partBytes();
  layout.sources = {{0, layout.outputBytes, source, layout.outputOffset}};
  return layout;
}

}  // namespace busbar
